cubes:
  - name: line_base
    sql_table: line_items
    public: false
    description: Members and the join shared by line_items and first_lines.

    joins:
      - name: products
        relationship: belongs_to
        sql: "{CUBE}.product_id = {products}.id"

    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: quantity, sql: quantity, type: number }

    measures:
      - { name: count, type: count }
      - { name: units, sql: "{quantity}", type: sum }

  - name: line_items
    extends: line_base
    public: true
    description: Every order line.

    joins:
      - name: orders
        relationship: many_to_one
        sql: "{CUBE}.order_id = {orders}.id"

    dimensions:
      - { name: buyer_country, sql: "{orders.customers.country}", type: string }

    measures:
      - name: gold_units
        sql: quantity
        type: sum
        filters:
          - sql: "{orders.customers.tier} = 'gold'"

  - name: first_lines
    extends: line_base
    public: true
    description: The line with the lowest id in each order.
    sql: >
      SELECT * FROM {line_base.sql()} AS l
      WHERE id IN (SELECT MIN(id) FROM {line_base.sql()} AS m GROUP BY order_id)

  - name: products
    sqlTable: products

    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: category, sql: category, type: string }

    measures:
      - { name: count, type: count }
      - { name: list_total, sql: list_price, type: sum }

  - name: order_products
    description: One row per order and product. The key has two numeric parts.
    sql: >
      SELECT order_id, product_id, SUM(quantity) AS quantity
      FROM line_items WHERE product_id IS NOT NULL GROUP BY order_id, product_id

    joins:
      - name: payments
        relationship: one_to_many
        sql: "{CUBE}.order_id = {payments}.order_id"

    dimensions:
      - { name: order_id, sql: order_id, type: number, primary_key: true }
      - { name: product_id, sql: product_id, type: number, primary_key: true }

    measures:
      - { name: count, type: count }
      - { name: units, sql: quantity, type: sum }
