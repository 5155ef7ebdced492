cubes:
  - name: customers
    sql_table: customers
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: country, sql: country, type: string }
      - { name: tier, sql: tier, type: string }
    measures:
      - { name: credit, sql: credit_limit, type: sum }

  - name: products
    sql_table: products
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: category, sql: category, type: string }

  - name: line_items
    sql_table: line_items
    joins:
      - { name: products, relationship: many_to_one, sql: "{CUBE}.product_id = {products.id}" }
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
    measures:
      - { name: units, sql: quantity, type: sum }

  - name: payments
    sql_table: payments
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: kind, sql: "COALESCE({CUBE}.method, 'none')", type: string }
    measures:
      - { name: total, sql: paid, type: sum }

  - name: orders
    sql_table: orders
    joins:
      - { name: customers, relationship: many_to_one, sql: "{CUBE}.customer_id = {customers.id}" }
      - { name: line_items, relationship: one_to_many, sql: "{CUBE.id} = {line_items}.order_id" }
      - { name: payments, relationship: one_to_many, sql: "{CUBE.id} = {payments}.order_id" }
    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: status, sql: status, type: string }
      - { name: created_at, sql: created_at, type: time }
    measures:
      - { name: count, type: count }
      - { name: revenue, sql: amount, type: sum }
      - { name: mean, sql: amount, type: avg }
      - { name: buyers, sql: customer_id, type: count_distinct }
      - { name: revenue_7d, sql: amount, type: sum, rolling_window: { trailing: 7 day } }
