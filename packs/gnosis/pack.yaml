prompts:
  - name: explore_protocol
    description: Survey what the warehouse holds on one protocol.
    arguments:
      protocol: Its name, such as Aave or Circles.
  - name: adopt_persona_gnosis_research_analyst
    description: Lead an investigation of Gnosis Chain.
    persona: gnosis_research_analyst

# The first that applies gives a setting its default.
defaults:
  - with: [clickhouse_host]
    without: [url, databases]
    set:
      clickhouse_database: dbt
      databases_default: dbt,execution,execution_live,consensus,crawlers_data,nebula,nebula_discv4,cow_db,governance_db,rpc_log_indexer,rpc_state_indexer
  - with: [clickhouse_host, databases=dbt]
    set:
      clickhouse_database: dbt
