cubes:
  - name: orders
    sql_table: orders
    sql_alias: o
    description: Reaches products by two routes of equal length, line_items and first_lines.

    joins:
      - name: customers
        relationship: many_to_one
        sql: "{CUBE}.customer_id = {customers}.id"
      - name: line_items
        relationship: one_to_many
        sql: "{CUBE}.id = {line_items}.order_id"
      - name: first_lines
        relationship: hasOne
        sql: "{CUBE}.id = {first_lines}.order_id"
      - name: payments
        relationship: has_many
        sql: "{CUBE}.id = {payments}.order_id"
      - name: refunds
        relationship: one_to_many
        sql: "{CUBE}.id = {refunds}.order_id"
      - name: tenders
        relationship: one_to_many
        sql: "{CUBE}.id = {tenders}.order_id"

    dimensions:
      - { name: id, sql: id, type: number, primary_key: true, public: true }
      - { name: status, sql: status, type: string }
      - { name: channel, sql: channel, type: string }
      - { name: amount, sql: amount, type: number }
      - name: created_at
        sql: created_at
        type: time
        granularities:
          - { name: week_from_sunday, interval: 1 week, offset: -1 day }
          - { name: trading_day, interval: 1 day, offset: 6 hours }
          - { name: billing_month, interval: 1 month, offset: 14 days }
          - { name: year_from_april, interval: 1 year, offset: 3 months }
          - { name: shift, interval: 8 hours }
          - { name: sprint, interval: 2 weeks, origin: "2024-01-03" }
          - { name: rota, interval: 1 week 3 days, origin: "2024-02-01T12:00:00" }
          - { name: two_months, interval: 2 months, origin: "2023-01-01" }
          - { name: year_from_march, interval: 1 year, origin: "2023-03-01" }
      - { name: created_month, sql: "{created_at.month}", type: time }
      - { name: created_sprint, sql: "{CUBE.created_at.sprint}", type: time }
      - { name: quarter_label, sql: "TO_CHAR({created_at.quarter}, 'YYYY-MM')", type: string }
      - { name: first_category, sql: "{first_lines.products.category}", type: string }
      - { name: line_count, sql: "{line_items.count}", type: number, sub_query: true }
      - { name: payment_count, sql: "{payments.count}", type: number, sub_query: true }
      - name: filtered_paid
        sql: "{payments.total}"
        type: number
        subQuery: true
        propagateFiltersToSubQuery: true

    measures:
      - { name: count, type: count }
      - { name: revenue, sql: amount, type: sum }
      - { name: discounts, sql: discount, type: sum, public: false }
      - { name: discount_share, sql: "{discounts} / NULLIF({revenue}, 0)", type: number }
      - { name: approx_buyers, sql: customer_id, type: count_distinct_approx }
      - { name: avg_lines, sql: "{line_count}", type: avg }
      - { name: total_filtered_paid, sql: "{filtered_paid}", type: sum }
      - { name: first_at, sql: "MIN({CUBE}.created_at)", type: time }
      - { name: last_status, sql: "MAX({status})", type: string }
      - { name: verdict, sql: "CASE WHEN {revenue} >= 4000 THEN 'strong' ELSE 'weak' END", type: string }
      - { name: is_busy, sql: "{count} > 35", type: boolean }
      - { name: all_shipped, sql: "BOOL_AND({CUBE}.shipped_at IS NOT NULL)", type: boolean }
      - { name: raw_count, sql: "count(*)", type: number }
      - { name: spread, sql: "MAX({amount}) - MIN({amount})", type: number }
      - { name: median, sql: "PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY {amount})", type: number }
      - { name: net, sql: "{revenue} - {discounts}", type: number }
      - name: half_net
        description: Pasting net in without parentheses changes the result.
        sql: "{net} / 2"
        type: number
      - { name: kept, sql: "{revenue} + COALESCE({refunds.total}, 0)", type: number }
      - name: web_avg
        description: A calculated measure with filters of its own.
        sql: "{revenue} / NULLIF({count}, 0)"
        type: number
        filters:
          - sql: "{channel} = 'web'"
      - name: revenue_around
        sql: amount
        type: sum
        rolling_window: { trailing: 2 day, leading: 1 day }
      - name: revenue_around_start
        sql: amount
        type: sum
        rolling_window: { trailing: 2 day, leading: 1 day, offset: start }
      - name: revenue_prior_month
        sql: amount
        type: sum
        rolling_window: { trailing: 1 month, offset: start }
      - name: count_remaining
        type: count
        rollingWindow: { leading: unbounded, offset: start }
      - name: revenue_running
        sql: amount
        type: sum
        rolling_window: { trailing: unbounded }
      - name: revenue_all_time
        sql: amount
        type: sum
        rolling_window: { trailing: unbounded, leading: unbounded }
      - name: avg_2w
        sql: amount
        type: avg
        rolling_window: { trailing: 2 week }
      - name: max_2w
        sql: amount
        type: max
        rolling_window: { trailing: 2 week }
      - name: completed_3d
        type: count
        filters:
          - sql: "{status} = 'completed'"
        rolling_window: { trailing: 3 days }
      - name: revenue_wtd
        sql: amount
        type: sum
        rolling_window: { type: to_date, granularity: week }
      - name: revenue_mtd
        sql: amount
        type: sum
        rolling_window: { type: to_date, granularity: month }
      - name: buyers_qtd
        sql: customer_id
        type: count_distinct
        rolling_window: { type: to_date, granularity: quarter }
      - { name: share_of_running, sql: "{revenue} / NULLIF({revenue_running}, 0)", type: number }

    segments:
      - { name: completed, sql: "{status} = 'completed'" }
      - { name: many_lines, sql: "{line_count} >= 4" }

  - name: web_orders
    extends: orders
    sql: SELECT * FROM {orders.sql()} AS all_orders WHERE channel = 'web'
    sql_alias: wo
    description: Inherits the joins of orders and overrides one dimension.

    dimensions:
      - { name: status, sql: "UPPER({CUBE}.status)", type: string }

    measures:
      - { name: largest, sql: amount, type: max }
