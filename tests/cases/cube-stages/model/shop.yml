cubes:
  - name: customers
    sql_table: customers

    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: country, sql: country, type: string }

  - name: payments
    sql_table: payments

    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: method, sql: method, type: string }

  - name: orders
    sql_table: orders

    joins:
      - { name: customers, relationship: many_to_one, sql: "{CUBE}.customer_id = {customers.id}" }
      - { name: payments, relationship: one_to_many, sql: "{CUBE}.id = {payments}.order_id" }

    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: customer_id, sql: customer_id, type: number }
      - { name: status, sql: status, type: string }
      - { name: channel, sql: channel, type: string }
      - { name: created_at, sql: created_at, type: time }

    measures:
      - { name: count, type: count }
      - { name: revenue, sql: amount, type: sum }
      - { name: buyers, sql: customer_id, type: count_distinct }
      - { name: plain_revenue, multi_stage: true, sql: amount, type: sum }
      - { name: all_revenue, multi_stage: true, sql: "{revenue}", type: sum, group_by: [] }
      - { name: all_amounts, multi_stage: true, sql: amount, type: sum, group_by: [] }
      - { name: all_buyers, multi_stage: true, sql: "{buyers}", type: number, group_by: [] }
      - { name: summed_buyers, multi_stage: true, sql: "{buyers}", type: sum, group_by: [] }
      - { name: share, multi_stage: true, sql: "{revenue} / NULLIF({all_revenue}, 0)", type: number }
      - { name: channel_revenue, multi_stage: true, sql: "{revenue}", type: sum, group_by: [channel] }
      - { name: channel_buyers, multi_stage: true, sql: "{buyers}", type: number, group_by: [channel] }
      - { name: period_count, multi_stage: true, sql: "{count}", type: sum, group_by: [created_at] }
      - name: country_revenue
        multi_stage: true
        sql: "{revenue}"
        type: sum
        group_by: [customers.country]
      - { name: any_status, multi_stage: true, sql: "{revenue}", type: sum, reduce_by: [status] }
      - { name: best_status, multi_stage: true, sql: "{revenue}", type: max, reduce_by: [status] }
      - { name: mean_status, multi_stage: true, sql: "{revenue}", type: avg, reduce_by: [status] }
      - { name: any_period, multi_stage: true, sql: "{revenue}", type: sum, reduce_by: [created_at] }
      - { name: per_buyer, multi_stage: true, sql: "{revenue}", type: avg, add_group_by: [customer_id] }
      - { name: most_orders, multi_stage: true, sql: "{count}", type: max, add_group_by: [customer_id] }
      - { name: per_country, multi_stage: true, sql: "{count}", type: avg, add_group_by: [customers.country] }
      - name: regulars
        multi_stage: true
        sql: "CASE WHEN {count} >= 3 THEN 1 ELSE 0 END"
        type: sum
        add_group_by: [customer_id]
      - name: mean_buyer
        multi_stage: true
        sql: "{count}"
        type: avg
        add_group_by: [customer_id]
        reduce_by: [status]
      - name: best_month
        multi_stage: true
        sql: "{revenue}"
        type: max
        add_group_by: [created_at.month]
      - name: status_rank
        multi_stage: true
        type: rank
        order_by: [{ sql: "{revenue}", dir: desc }]
        reduce_by: [status]
      - name: count_rank
        multi_stage: true
        type: rank
        order_by: [{ sql: "{count}", dir: asc }]
        group_by: []
      - name: buyer_rank
        multi_stage: true
        type: rank
        order_by: [{ sql: "{count}", dir: desc }, { sql: "{revenue}", dir: asc }]
        reduce_by: [customer_id]
      - name: order_rank
        multi_stage: true
        type: rank
        order_by: [{ sql: "{revenue}", dir: desc }]
        group_by: []
      - name: top_status_revenue
        multi_stage: true
        sql: "{revenue}"
        type: sum
        add_group_by: [status]
        filters: [{ sql: "{status_rank} = 1" }]
      - name: prior_revenue
        multi_stage: true
        sql: "{revenue}"
        type: sum
        time_shift: [{ time_dimension: created_at, interval: 1 month, type: prior }]

views:
  - name: sales
    cubes:
      - join_path: orders
        includes: [status, channel, revenue, channel_revenue, status_rank]
