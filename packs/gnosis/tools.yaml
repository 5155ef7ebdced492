# The consensus tables count in gwei of mGNO, of which 32 billion make one GNO. Fourteen decimal
# places hold that quotient exactly. An indexer may write a row twice, so the newest of each is taken.
tools:
  - name: get_validator_balance_history
    description: One Gnosis validator's balance in GNO at its last snapshot of each day, newest first.
    database: consensus
    parameters:
      validator_index: {type: UInt64, description: The validator.}
      start_date: {type: Date, description: The first day., default: "2024-01-01"}
    sql: |
      SELECT
        toDate(slot_timestamp) AS date, slot, status,
        toDecimal128(balance, 14) / 32000000000 AS balance_gno,
        toDecimal128(effective_balance, 14) / 32000000000 AS effective_balance_gno
      FROM validators
      WHERE validator_index = {validator_index:UInt64} AND slot_timestamp >= {start_date:Date}
      ORDER BY slot DESC, insert_version DESC
      LIMIT 1 BY date

  - name: get_validator_withdrawals
    description: One Gnosis validator's withdrawals in GNO, by day and recipient, newest first.
    database: consensus
    parameters:
      validator_index: {type: UInt64, description: The validator.}
      start_date: {type: Date, description: The first day., default: "2024-01-01"}
    sql: |
      SELECT toDate(slot_timestamp) AS date, address, count() AS withdrawals, toDecimal128(sum(amount), 14) / 32000000000 AS amount_gno
      FROM (
        SELECT slot_timestamp, address, amount
        FROM withdrawals
        WHERE validator_index = {validator_index:UInt64} AND slot_timestamp >= {start_date:Date}
        ORDER BY insert_version DESC
        LIMIT 1 BY withdrawal_index
      )
      GROUP BY date, address
      ORDER BY date DESC, address

  - name: get_token_transfers_for_address
    description: What one Gnosis Chain address received and sent of each whitelisted token, by day, newest first. Each token is scaled by its own decimals.
    database: dbt
    parameters:
      address: {type: String, description: "The account, with 0x."}
      start_date: {type: Date, description: The first day., default: "2024-01-01"}
      token_symbol: {type: String, description: Only this token., default: ""}
    sql: |
      SELECT
        date, symbol, token_address,
        toDecimal256OrNull(concat(toString(received_raw), 'e-', toString(decimals)), 30) AS received,
        toDecimal256OrNull(concat(toString(sent_raw), 'e-', toString(decimals)), 30) AS sent,
        received_raw, sent_raw, transfers
      FROM (
        SELECT
          toDate(t.date) AS date, t.symbol AS symbol, lower(t.token_address) AS token_address,
          sumIf(toInt256(t.amount_raw), lower(t."to") = lower({address:String})) AS received_raw,
          sumIf(toInt256(t.amount_raw), lower(t."from") = lower({address:String})) AS sent_raw,
          sum(t.transfer_count) AS transfers
        FROM int_execution_transfers_whitelisted_daily AS t
        WHERE t.date >= {start_date:Date}
          AND (SELECT throwIf(NOT match({address:String}, '^0x[0-9a-fA-F]{40}$'), 'address must be 0x and 40 hexadecimal digits')) = 0
          AND lower({address:String}) IN (lower(t."from"), lower(t."to"))
          AND lower({token_symbol:String}) IN ('', lower(t.symbol))
        GROUP BY date, symbol, token_address
      ) AS flows
      LEFT JOIN (
        SELECT lower(w.address) AS token_address, toNullable(max(w.decimals)) AS decimals
        FROM tokens_whitelist AS w
        GROUP BY token_address
      ) AS units USING (token_address)
      ORDER BY date DESC, symbol, token_address

  - name: get_gpay_wallet_activity
    description: One Gnosis Pay wallet's payments, top-ups and other activity, by day and token, newest first.
    database: dbt
    parameters:
      wallet_address: {type: String, description: "The wallet, with 0x."}
      start_date: {type: Date, description: The first day., default: "2024-01-01"}
    sql: |
      SELECT date, action, direction, symbol, amount, amount_usd, activity_count
      FROM int_execution_gpay_activity_daily
      WHERE lower(wallet_address) = lower({wallet_address:String}) AND date >= {start_date:Date}
        AND (SELECT throwIf(NOT match({wallet_address:String}, '^0x[0-9a-fA-F]{40}$'), 'wallet_address must be 0x and 40 hexadecimal digits')) = 0
      ORDER BY date DESC, action, direction, symbol

  - name: get_liquidity_providers_by_token
    description: Who has added one token to Gnosis Chain's pools and removed it, the largest net amount first. These are flows, not today's holdings. For v3 pools the provider is often a position manager, so each signer has a row of their own.
    database: dbt
    parameters:
      token: {type: String, description: Its symbol or address.}
    sql: |
      SELECT
        provider, protocol, token_symbol, token_address,
        sumIf(amount, event_type = 'mint') AS added,
        sumIf(amount, event_type = 'burn') AS removed,
        sum(if(event_type = 'mint', amount, -amount)) AS net_added,
        uniqExact(pool_address) AS pools,
        max(block_timestamp) AS last_event,
        tx_from AS signer
      FROM int_execution_pools_dex_liquidity_events
      WHERE event_type IN ('mint', 'burn') AND (lower(token_symbol) = lower({token:String}) OR token_address = lower({token:String}))
      GROUP BY provider, signer, protocol, token_symbol, token_address
      ORDER BY net_added DESC, provider, signer, protocol, token_address

  - name: get_bridge_flows_by_token
    description: One token's flows into and out of Gnosis Chain, by day and bridge, newest first.
    database: dbt
    parameters:
      token: {type: String, description: Its symbol.}
      start_date: {type: Date, description: The first day., default: "2024-01-01"}
      bridge: {type: String, description: Only this bridge., default: ""}
    sql: |
      SELECT f.date AS date, f.bridge AS bridge, f.token AS token, f.direction AS direction,
        sum(f.volume_token) AS volume_token, sum(f.volume_usd) AS volume_usd, sum(f.txs) AS transfers
      FROM int_bridges_flows_daily AS f
      WHERE lower(f.token) = lower({token:String}) AND f.date >= {start_date:Date} AND lower({bridge:String}) IN ('', lower(f.bridge))
      GROUP BY date, bridge, token, direction
      ORDER BY date DESC, bridge, token, direction

  - name: get_deposit_events
    description: Deposits for Gnosis validators, in GNO, newest first.
    database: dbt
    parameters:
      start_date: {type: Date, description: The first day.}
      withdrawal_credentials: {type: String, description: "Only these credentials, with 0x.", default: ""}
    # The contract gives an amount as eight little-endian bytes.
    sql: |
      SELECT
        block_timestamp, transaction_hash, log_index,
        decoded_params['pubkey'] AS pubkey,
        decoded_params['withdrawal_credentials'] AS withdrawal_credentials,
        toDecimal128(reinterpretAsUInt64(unhex(replaceOne(decoded_params['amount'], '0x', ''))), 14) / 32000000000 AS amount_gno
      FROM contracts_GBCDeposit_events
      WHERE event_name = 'DepositEvent' AND block_timestamp >= {start_date:Date}
        AND ({withdrawal_credentials:String} = '' OR lower(withdrawal_credentials) = lower({withdrawal_credentials:String}))
      ORDER BY block_timestamp DESC, log_index DESC
      LIMIT 1 BY transaction_hash, log_index
