# Sample rules. Copy this file, edit it, and pass it with `--file rules=PATH`.
# Each text is one string, or one for each language.
source:
  en: cardmesh sample rules for rapeseed
  zh: cardmesh 油菜示例规则
date: 2026-12-25
crop: {en: rapeseed, zh: 油菜}
form:
  en: Variety registration application form
  zh: 品种登记申请表
attachments:
  - {en: Breeding report, zh: 品种选育报告}
  - en: Trial summary (two regional years, one production year)
    zh: 试验总结报告（两年区域试验、一年生产试验）
  - {en: DUS test report, zh: DUS 测试报告}
  - {en: Quality report, zh: 品质检测报告}
  - {en: Disease resistance report, zh: 抗病性鉴定报告}
  - {en: Trait table, zh: 品种特征特性表}
  - {en: Cultivation notes, zh: 栽培技术要点}
  - {en: Breeder's rights statement, zh: 品种权属声明}
cultivation:
  - en: >-
      Sowing: on the middle and lower Yangtze, sow from late September to mid October, and 7 to 10
      days earlier for transplanting.
    zh: 播期：长江中下游地区 9 月下旬至 10 月中旬播种，育苗移栽提前 7 至 10 天。
  - en: "Density: keep 20,000 to 25,000 plants a mu."
    zh: 密度：每亩留苗 20,000 至 25,000 株。
  - en: "Base dressing: 1,000 to 1,500 kg of manure and 30 to 40 kg of compound fertiliser a mu."
    zh: 底肥：每亩施农家肥 1,000 至 1,500 公斤、复合肥 30 至 40 公斤。
  - en: "Boron: apply at bolting and at early flower."
    zh: 硼肥：蕾薹期和初花期施用。
