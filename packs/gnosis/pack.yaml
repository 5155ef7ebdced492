prompts:
  - name: explore_protocol
    description: Survey what the warehouse holds on one protocol.
    arguments:
      protocol: Its name, such as Aave or Circles.
  - name: adopt_persona_gnosis_research_analyst
    description: Lead an investigation of Gnosis Chain.
    persona: gnosis_research_analyst

resources:
  - {uri: "gnosis://platform-overview", description: "What each database holds, and where to start."}
  - {uri: "gnosis://clickhouse-sql-guide", description: How to query chain data without a wrong figure.}
  - {uri: "gnosis://chain-parameters", description: "Gnosis Chain's timing, units and forks."}
  - {uri: "gnosis://address-directory", description: The main tokens and contracts.}
  - {uri: "gnosis://metric-definitions", description: What the headline figures mean.}
  - {uri: "gnosis://query-cookbook", description: Queries for common questions.}
  - {uri: "gnosis://dbt-modules/", description: "A module's models.", tool: search_models, variables: [module], arguments: {limit: 200}}
  - {uri: "gnosis://source-tables/", description: "A database's tables.", tool: list_tables, variables: [database]}
  - {uri: "gnosis://semantic-model/", description: A semantic model., tool: get_semantic_definition, variables: [name], arguments: {kind: model}}
  - {uri: "gnosis://semantic-metric/", description: A metric., tool: get_semantic_definition, variables: [name], arguments: {kind: metric}}
  - {uri: "gnosis://semantic-relationship/", description: A join., tool: get_semantic_definition, variables: [name], arguments: {kind: relationship}}
  - {uri: "gnosis://semantic-module/", description: "A module's semantic models.", tool: get_semantic_definition, variables: [name], arguments: {kind: module}}
  - {uri: "gnosis://semantic-graph-overview", description: The join graph., tool: get_semantic_definition, arguments: {kind: overview}}

lookups:
  - name: get_platform_constants
    description: Give Gnosis Chain's parameters, forks, main tokens and main contracts.
    lists:
      - {name: parameters, table: "chain-parameters#Parameters"}
      - {name: forks, table: "chain-parameters#Forks"}
      - {name: tokens, table: "address-directory#Tokens"}
      - {name: contracts, table: "address-directory#Contracts"}

  - name: resolve_address
    description: Find what a Gnosis Chain address is, or the addresses that go by a name. Labels come from Dune, and a name proves nothing.
    argument: {address_or_name: "An address, or part of a name."}
    lists:
      - {name: tokens, table: "address-directory#Tokens", exact: [address, symbol]}
      - {name: contracts, table: "address-directory#Contracts", exact: [address], within: [name]}
      - name: labels
        sql: |
          SELECT DISTINCT lower(l.address) AS address, l.label AS label
          FROM crawlers_data.dune_labels AS l
          WHERE lower(l.address) = lower({address_or_name:String})
            OR positionCaseInsensitiveUTF8(l.label, {address_or_name:String}) > 0
          ORDER BY length(label), label, address

  - name: get_token_metadata
    description: Give a Gnosis Chain token's address and decimals, and how many days it has prices for. One symbol can have several addresses.
    argument: {symbol_or_address: Its symbol or address.}
    lists:
      - {name: tokens, table: "address-directory#Tokens", exact: [address, symbol]}
      - name: whitelist
        sql: |
          SELECT t.symbol AS symbol, lower(t.address) AS address, t.decimals AS decimals, t.date_start AS date_start, t.date_end AS date_end
          FROM dbt.tokens_whitelist AS t
          WHERE lower({symbol_or_address:String}) IN (lower(t.symbol), lower(t.address))
          ORDER BY date_start
      - name: prices
        sql: |
          SELECT upper(p.symbol) AS symbol, count() AS price_count, min(toDate(p.block_date)) AS first_date, max(toDate(p.block_date)) AS last_date
          FROM crawlers_data.dune_prices AS p
          WHERE upper(p.symbol) = upper({symbol_or_address:String})
            OR upper(p.symbol) IN (SELECT upper(t.symbol) FROM dbt.tokens_whitelist AS t WHERE lower(t.address) = lower({symbol_or_address:String}))
          GROUP BY symbol

  - name: search_models_by_address
    description: Find the dbt models that mention a Gnosis Chain contract, and what the warehouse has filed under its address.
    argument: {contract_address: The contract.}
    lists:
      - {name: models, models: true}
      - name: whitelist
        sql: SELECT DISTINCT contract_type FROM dbt.contracts_whitelist WHERE lower(address) = lower({contract_address:String}) ORDER BY 1
      - name: abis
        sql: |
          SELECT DISTINCT contract_name, contract_address, implementation_address
          FROM dbt.contracts_abi
          WHERE lower({contract_address:String}) IN (lower(contract_address), lower(implementation_address))
          ORDER BY 1, 2, 3
      - name: labels
        sql: SELECT DISTINCT label FROM crawlers_data.dune_labels WHERE lower(address) = lower({contract_address:String}) ORDER BY 1

# The first that applies gives a setting its default.
defaults:
  - set:
      routed_volume_tables: fct_execution_pools_daily,fct_execution_trades_by_protocol_daily,fct_execution_trades_by_token_daily
  - with: [clickhouse_host]
    without: [url, databases]
    set:
      clickhouse_database: dbt
      databases_default: dbt,execution,execution_live,consensus,crawlers_data,nebula,nebula_discv4,cow_db,governance_db,rpc_log_indexer,rpc_state_indexer
  - with: [clickhouse_host, databases=dbt]
    set:
      clickhouse_database: dbt
  - with: [clickhouse_host]
    set: {abi_table_gnosis: dbt.contracts_abi}
  - with: [url]
    set: {abi_table_gnosis: dbt.contracts_abi}
  # What the dbt project publishes. It would not describe a project or files of your own.
  - without: [dbt_manifest, data]
    set:
      dbt_manifest: https://gnosischain.github.io/dbt-cerebro/manifest.json
      dbt_catalog: https://gnosischain.github.io/dbt-cerebro/catalog.json
      lessons: https://gnosischain.github.io/dbt-cerebro/agent_context.public.json
      docs: https://docs.analytics.gnosis.io/search/search_index.json
  - with: [semantic_enabled=true]
    without: [dbt_manifest, data, models]
    set:
      semantic_registry: https://gnosischain.github.io/dbt-cerebro/semantic_registry.json
