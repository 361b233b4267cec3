workers:
  data_fetcher: {module: "cardmesh.services.workers.sales.data_fetcher:worker"}
  data_processor: {module: "cardmesh.services.workers.sales.data_processor:worker"}
  analyst: {module: "cardmesh.services.workers.sales.analyst:worker"}
  deck_builder: {module: "cardmesh.services.workers.sales.deck_builder:worker"}

teams:
  sales:
    description:
      en: Answers questions on your sales and stock, finds abnormal swings, and makes slides.
      zh: 回答销售和库存问题，找出异常波动，并生成 PPT。
    examples:
      - en: Which category sold most last month?
        zh: 上个月哪个品类卖得最好？
      - en: Sum up East China's sales by week, find abnormal swings, and make slides
        zh: 把华东区的销售按周汇总，找出异常波动的品类，做成 PPT
    strategy: plan
    report: written  # A query's own one-line answer is for when there is no model.
    otherwise: data_fetcher.query_by_names  # The matcher does not know the data's own words.
    instructions: >-
      A follow-up keeps the earlier query's period, filters and measures, and changes only what it
      names. With no file, the skills use sample data.
    files:
      sales:
        description:
          en: A table of sales, such as an export of orders, with a date and an amount in each row.
          zh: 销售明细表，如订单导出，每行有日期和金额。
        suffixes: [.csv, .tsv, .txt, .xlsx, .xls, .ods, .json, .jsonl, .parquet]
      inventory:
        description:
          en: A table of stock counts, with a date and the stock on hand in each row.
          zh: 库存盘点表，每行有日期和库存量。
    title: {en: Sales review, zh: 销售分析}
    voice:
      en: Write for a sales manager. Answer what was asked and no more, and do not guess at causes.
      zh: 写给销售经理看：只回答所问的内容，不要猜测原因。
    greeting:
      en: Ask me about your sales or stock. I can also find anomalies and make slides.
      zh: 可以问我销售和库存的问题，我也能找出异常波动，或做成 PPT。
    sections:
      - {id: sales, title: {en: Sales, zh: 销售概况}}
      - {id: anomalies, title: {en: Abnormal swings, zh: 异常分析}, workers: [analyst]}
      - {id: weeks, title: {en: Over time, zh: 各期数据}, workers: [data_processor]}
      - {id: stock, title: {en: Stock, zh: 库存概况}}
      - {id: deck, title: {en: Slides, zh: 汇报材料}, workers: [deck_builder]}
    demo:
      - 把华东区最近三个月的销售和库存按周汇总，找出异常波动的品类，做成 PPT
