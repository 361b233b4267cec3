# What code makes of a request's words when no model reads it. The data's own headers and values,
# and periods, are not listed. A word that is none of these is named as not understood.

# Other words for a column, by the name that a query gives it.
columns:
  amount: [sales, revenue, turnover, amount, 销售额, 销售, 营收, 营业额, 收入, 金额]
  quantity: [unit, quantity, sales volume, 销量, 销售量, 销售数量, 数量, 多少件, 多少个, 几件, 几个]
  region: [region, area, 区域, 地区, 大区]
  category: [category, 品类, 类别]
  product: [product, item, 商品, 产品]
  day: [day, daily, date, 天, 每日, 按日]
  week: [week, weekly, 周, 周度, 星期]
  month: [month, monthly, 月, 月份, 月度]
  quarter: [quarter, quarterly, 季度]
  year: [year, yearly, 年, 年度]

cues:
  sell: [sell, sold, selling, bring in, brought in, 卖]
  count: [how many]
  trend: [trend, 趋势, 走势]
  by: [by, per, each, every, which, into, 按, 各, 每, 哪, 逐, 分]
  highest: [best, top, most, highest, largest, biggest, 最好, 最高, 最多, 最大]
  lowest: [worst, bottom, least, lowest, smallest, 最差, 最低, 最少]
  compare: [compare, compared, versus, vs, against, 对比, 比较, 相比]
  deny: [without, except, excluding, not, "no", all but, other than, apart from, 不要, 不含, 不包括,
    不算, 除了, 除, 排除, 去掉]
  always: [overall, ever, all time, all dates, 全部时间, 所有时间]
  either: [or, 或, 或者]
  denied: [以外, 之外, 除外]
  # The other skills' words. The supervisor names any that no chosen skill has.
  stock: [stock, inventory, warehouse, on hand, left, closing, current, level, worth, 库存量, 库存,
    存货, 仓库里, 期末, 剩, 货]
  review: [anomaly, abnormal, abnormally, unusual, odd, strangely, behaved, outlier, swing, spike,
    spiked, drop, jump, surge, crash, suddenly, fluctuation, volatile, stock-out, detect, flag,
    slide, deck, ppt, pptx, powerpoint, presentation, chart, review, 异常值, 异常, 波动比较大, 波动,
    反常, 不正常的变化, 不对劲, 突然, 暴涨, 暴跌, 骤降, 激增, 断货, 大起大落, 检测, 幻灯片, 演示文稿,
    汇报材料, 周报, 图表]

# A request that starts or ends so continues the one before it.
continues: '^\W*(?:(?:and|only|just|now|also|same|what about|how about)\b|那|只|再|换成)|呢\W*$'

# Words that change nothing.
filler: >-
  a again all also an analyse analyze and any anything are as at about between break_down breakdown build
  can check could create data did do does during export figure file find for from get give had has
  have hello hi how i in is it just let list look_up made make me meeting much my manager need now
  of on only our please prepare pull put result roll_up s same see show since sum sum_up
  aggregate summarise summarize tell thank thanks that the their them there these this to together
  total turn us want was we were what with would you
  的 了 吗 呢 吧 是 在 有 有没有 和 与 及 并 把 给 个 些 一下 一份 我 我们 请 帮 只 那 再 换成 还 从 里 得
  查 查询 看 看看 找出 分析 统计 汇总 列出 合计 总 总共 一共 所有 全部 数据 情况 怎么样 什么 多少 多少钱
  分别 做 做成 生成 出 导出 带 结果 老板 现在 谢谢
