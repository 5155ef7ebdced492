cubes:
  - name: customers
    sql_table: customers
    description: Joined to orders in both directions, so member order picks the root.

    joins:
      - name: orders
        relationship: one_to_many
        sql: "{CUBE}.id = {orders}.customer_id"
      - name: credit_lines
        relationship: one_to_one
        sql: "{CUBE.id} = {credit_lines.customerId}"

    dimensions:
      - { name: id, sql: id, type: number, primary_key: true, public: true }
      - { name: name, sql: name, type: string }
      - { name: country, sql: country, type: string }
      - { name: tier, sql: tier, type: string }
      - { name: age, sql: age, type: number, public: false }
      - name: age_band
        description: Has no else branch, and reads a hidden dimension.
        type: string
        case:
          when:
            - { sql: "{age} < 40", label: under 40 }
            - { sql: "{age} >= 40", label: 40 and over }
      - name: market
        type: string
        case:
          when:
            - sql: "{CUBE}.country IN ('DE', 'FR')"
              label: { sql: "'EU-' || {country}" }
            - sql: "{CUBE}.country IS NULL"
              label: unassigned
          else:
            label: { sql: "LOWER({CUBE}.country)" }
      - { name: order_count, sql: "{orders.count}", type: number, sub_query: true }
      - { name: spend, sql: "{orders.revenue}", type: number, sub_query: true }
      - name: filtered_spend
        sql: "{orders.revenue}"
        type: number
        sub_query: true
        propagate_filters_to_sub_query: true
      - { name: first_order_at, sql: "{orders.first_at}", type: time, sub_query: true }
      - { name: is_regular, sql: "COALESCE({order_count}, 0) >= 6", type: boolean }

    measures:
      - { name: count, type: count }
      - { name: avg_age, sql: "{age}", type: avg }
      - { name: avg_spend, sql: "{spend}", type: avg }
      - { name: total_spend, sql: "{spend}", type: sum }
      - { name: total_filtered_spend, sql: "{filtered_spend}", type: sum }
      - { name: spend_per_head, sql: "{orders.revenue} / NULLIF({count}, 0)", type: number }
      - name: order_amounts
        description: Aggregates a column from the many side of a join.
        sql: "{orders.amount}"
        type: sum

  - name: credit_lines
    description: Customers that have a credit limit. Keys and member names are in camelCase.
    sql: SELECT id AS customer_id, credit_limit FROM customers WHERE credit_limit IS NOT NULL
    sqlAlias: cl

    dimensions:
      - { name: customerId, sql: customer_id, type: number, primaryKey: true }
      - { name: creditLimit, sql: credit_limit, type: number }

    measures:
      - { name: count, type: count }
      - { name: totalLimit, sql: "{creditLimit}", type: sum }
      - { name: distinctLimits, sql: credit_limit, type: countDistinct }
