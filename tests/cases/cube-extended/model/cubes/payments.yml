cubes:
  - name: payments
    sql_table: payments

    dimensions:
      - { name: id, sql: id, type: number, primary_key: true }
      - { name: method, sql: method, type: string }

    measures:
      - { name: count, type: count }
      - { name: total, sql: amount, type: sum }

  - name: refunds
    extends: payments
    sql: SELECT * FROM {payments.sql()} AS p WHERE is_refund
    description: The payments that are refunds.

  - name: tenders
    description: One row per order and payment method; the two together are the key.
    sql: >
      SELECT order_id, COALESCE(method, 'other') AS method, SUM(amount) AS amount
      FROM {payments.sql()} AS p GROUP BY 1, 2

    dimensions:
      - { name: order_id, sql: order_id, type: number, primary_key: true, public: true }
      - { name: method, sql: method, type: string, primary_key: true, public: true }

    measures:
      - { name: count, type: count }
      - { name: total, sql: amount, type: sum }
