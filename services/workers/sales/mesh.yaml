workers:
  data_fetcher: {module: "cardmesh.services.workers.sales.data_fetcher:worker"}
  data_processor: {module: "cardmesh.services.workers.sales.data_processor:worker"}
  analyst: {module: "cardmesh.services.workers.sales.analyst:worker"}
  deck_builder: {module: "cardmesh.services.workers.sales.deck_builder:worker"}

teams:
  sales:
    description: Sums up sales and stock by week, finds abnormal swings, and makes a slide deck.
    strategy: plan
    title: {en: Sales review, zh: 销售分析}
    voice:
      en: Write for a sales manager. Lead with the findings, and do not guess at their causes.
      zh: 写给销售经理看：先说结论，不要猜测原因。
    greeting:
      en: Name a region and a period, and I will sum up the weeks, find anomalies or make slides.
      zh: 告诉我区域和时间，我可以按周汇总销售和库存、找出异常波动，或做成 PPT。
    sections:
      - {id: sales, title: {en: Sales, zh: 销售概况}}
      - {id: anomalies, title: {en: Abnormal swings, zh: 异常分析}, workers: [analyst]}
      - {id: weeks, title: {en: Week by week, zh: 周度数据}, workers: [data_processor]}
      - {id: stock, title: {en: Stock, zh: 库存概况}}
      - {id: deck, title: {en: Slides, zh: 汇报材料}, workers: [deck_builder]}
    demo:
      - 把华东区最近三个月的销售和库存按周汇总，找出异常波动的品类，做成 PPT
