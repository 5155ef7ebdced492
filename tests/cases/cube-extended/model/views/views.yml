views:
  - name: order_facts
    cubes:
      - join_path: orders
        includes: [status, created_at, count, revenue, revenue_mtd, verdict, line_count, completed]

  - name: by_any_line
    extends: order_facts
    description: Reaches products through every line of an order.
    cubes:
      - join_path: orders.line_items
        includes: [units]
      - join_path: orders.line_items.products
        includes: [category]

  - name: by_first_line
    extends: order_facts
    description: Reaches products through the first line of an order.
    cubes:
      - joinPath: orders.first_lines
        includes: [units]
      - joinPath: orders.first_lines.products
        includes:
          - category
          - { name: list_total, alias: catalog_value }

  - name: accounts
    description: Starts at customers, so it keeps those who never ordered and drops guest orders.
    cubes:
      - join_path: customers
        includes: [tier, count, avg_spend]
      - join_path: customers.orders
        prefix: true
        includes: [count, revenue, channel]
      - join_path: customers.credit_lines
        prefix: true
        alias: credit
        includes: [totalLimit]

    measures:
      - name: revenue_to_limit
        sql: "{CUBE.orders_revenue} / NULLIF({CUBE.credit_totalLimit}, 0)"
        type: number
