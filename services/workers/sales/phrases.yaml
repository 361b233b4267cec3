comma: {en: ", ", zh: "、"}
more: {en: "{names} and {n} more", zh: "{names}及另外 {n} 个"}
range: {en: "{start} to {end}", zh: "{start} 至 {end}"}
all_regions: {en: All regions, zh: 全部区域}
all_but: {en: "All regions except {names}", zh: "除{names}外的全部区域"}
all_products: {en: All products, zh: 全部商品}
no_category: {en: (no category), zh: （未分类）}
sales: {en: Sales, zh: 销售额}
stock: {en: Stock, zh: 库存}

# Fetching
sample: {en: the synthetic sample data, zh: 合成示例数据}
sample_used:
  en: No file was given, so these figures come from synthetic sample data, not from a real business.
  zh: 未提供文件，以下数字来自合成的示例数据，并非真实业务数据。
file_missing:
  en: "No {kind} file was sent, only: {names}. Send it as --file {kind}=PATH."
  zh: "没有收到 {kind} 文件，只收到：{names}。请用 --file {kind}=路径 提供。"
no_rows: {en: "{source} has no row with both a date and a figure.", zh: "{source} 中没有同时含日期和数值的行。"}
no_amount:
  en: "{source} has no column for the amount, nor for both quantity and price. Its columns are: {names}."
  zh: "{source} 没有销售额列，也没有同时给出数量和单价。现有的列：{names}。"
settle: {en: "Use --input {option}", zh: "请使用 --input {option}"}
computed: {en: "Sales are {quantity} × {price}.", zh: "销售额按 {quantity} × {price} 计算。"}
incomplete:
  en: "{source}: rows left out for lack of a date or a figure: {n} (lines {lines})."
  zh: "{source}：有 {n} 行缺少日期或数值，未计入（行号：{lines}）。"
no_region_rows:
  en: "{source}: rows left out because they name no region: {n}."
  zh: "{source}：有 {n} 行未填写区域，未计入。"
negative:
  en: "Returns and cancellations (rows with a negative amount: {n}) are subtracted. Repeated rows all count."
  zh: "退货和取消（金额为负的 {n} 行）已从销售额中扣除；重复的行均计入。"
long_tail:
  en: "{source}: the totals cover all {n} categories. Only the largest {kept} are followed one by one."
  zh: "{source}：合计包含全部 {n} 个品类，其中只有最大的 {kept} 个逐一分析。"
unknown_region:
  en: "There is no region “{name}” in {source}. The regions there are: {names}."
  zh: "{source}中没有区域“{name}”，现有区域：{names}。"
no_regions:
  en: "There is no region column in {source}, so “{name}” cannot be picked out."
  zh: "{source}没有区域列，无法筛选“{name}”。"
region_left_out:
  en: "There is no region “{name}” in {source}. These figures are for: {region}."
  zh: "{source}中没有区域“{name}”，以下数字的范围是：{region}。"
no_region_named:
  en: "The request names none of the data's {n} regions, so the figures cover them all."
  zh: "请求中没有提到数据中的任何区域，因此统计全部 {n} 个区域。"
empty_period:
  en: "There are no rows from {asked} in {source} ({region}). The rows there run from {covered}."
  zh: "{source}（{region}）在 {asked} 没有记录，现有记录的范围是 {covered}。"
ask_region: {en: "Which region do you want, or “all regions”?", zh: 请问要看哪个区域，还是“全部区域”？}
ask_period: {en: "Which period do you want?", zh: 请问要看哪段时间？}
clipped:
  en: "You asked for {asked}, of which {source} covers only {covered}."
  zh: "您要的是 {asked}，{source}只覆盖其中的 {covered}。"
no_stock_file:
  en: Stock was not analysed, because no inventory file was given.
  zh: 未提供库存文件，因此未分析库存。
no_stock: {en: "Stock was not analysed. {why}", zh: "未分析库存。{why}"}

# Weeks
no_shared_weeks:
  en: The stock counts fall in none of the weeks that have sales.
  zh: 库存盘点日期与有销售记录的周没有交集。
other_regions:
  en: "The sales are for {sales}, but the stock is for {stock}."
  zh: "销售数据的范围是{sales}，而库存数据的范围是{stock}。"
part_weeks:
  en: "Part weeks count in the totals, but not in averages or anomalies: {names}."
  zh: "非整周计入合计，但不参与平均值和异常判断：{names}。"
gaps:
  en: "Weeks left out because the sales data has no row at all in them: {n}."
  zh: "有 {n} 周在销售数据中没有任何记录，未列出。"

# Anomalies
above:
  en: "{category}: {measure} of {actual} in the week of {week}, {change}% above the usual {usual}."
  zh: "{category}：{week} 当周{measure}为 {actual}，比正常水平 {usual} 高 {change}%。"
below:
  en: "{category}: {measure} of {actual} in the week of {week}, {change}% below the usual {usual}."
  zh: "{category}：{week} 当周{measure}为 {actual}，比正常水平 {usual} 低 {change}%。"
stock_abnormal: {en: Its stock was abnormal in the same week., zh: 同一周库存也出现异常。}
sales_abnormal: {en: Its sales were abnormal in the same week., zh: 同一周销售额也出现异常。}
too_short:
  en: "Anomalies were not looked for: that takes {needed} full weeks, and this period has {n}. Ask for a longer one."
  zh: "未做异常判断：至少需要 {needed} 个整周，本期只有 {n} 个。请选择更长的时间范围。"
unjudged:
  en: "{measure}: categories not judged, because most of their weeks are empty: {n}."
  zh: "{measure}：有 {n} 个品类多数周没有数据，未做异常判断。"
largest_listed: {en: "Only the largest {kept} of {n} anomalies are listed.", zh: "共 {n} 处异常，仅列出最大的 {kept} 处。"}

# The deck
deck_sales: {en: Weekly sales review, zh: 销售周度分析}
deck_both: {en: Weekly sales and stock review, zh: 销售与库存周度分析}
source: {en: "Source: {source}", zh: "数据来源：{source}"}
in_unit: {en: "{what} ({unit})", zh: "{what}（{unit}）"}
summary_anomalies:
  en: "Sales came to {total}, with abnormal swings in {names}"
  zh: "销售额合计 {total}，{names}出现异常波动"
summary_many: {en: "Sales came to {total}, with {n} abnormal swings", zh: "销售额合计 {total}，共发现 {n} 处异常波动"}
summary_calm: {en: "Sales came to {total}, with no abnormal swing found", zh: "销售额合计 {total}，未发现异常波动"}
summary_plain: {en: "Sales came to {total}", zh: "销售额合计 {total}"}
total_sales: {en: Total sales, zh: 销售总额}
average_week: {en: Average full week, zh: 整周平均销售额}
closing_stock: {en: Closing stock, zh: 期末库存}
anomaly_count: {en: Abnormal swings, zh: 异常波动}
peak: {en: "Sales peaked at {value} in the week of {week}", zh: "销售额在{week}当周达到峰值 {value}"}
weekly_sales: {en: Sales by week, zh: 每周销售额}
grey_weeks: {en: "Grey columns are part weeks.", zh: 灰色柱为非整周。}
leader: {en: "The top category is {category}, with {share}% of sales", zh: "{category}销售额最高，占 {share}%"}
top_categories: {en: Sales of the largest categories, zh: 主要品类销售额}
stock_end:
  en: "Stock closed at {value}, after a low of {low} in the week of {week}"
  zh: "期末库存 {value}，最低点为{week}当周的 {low}"
stock_end_low: {en: "Stock closed at {value}, its lowest in the period", zh: "期末库存 {value}，为本期最低"}
weekly_stock: {en: Stock at each week's last count, zh: 每周最后一次盘点的库存}
anomaly_table: {en: "Of {n} abnormal swings, {up} went up and {down} down", zh: "{n} 处异常波动中，{up} 处偏高，{down} 处偏低"}
anomaly_table_up: {en: "All {n} abnormal swings were spikes", zh: "{n} 处异常波动均为突增"}
anomaly_table_down: {en: "All {n} abnormal swings were drops", zh: "{n} 处异常波动均为骤降"}
stock_left_out: {en: Stock was not analysed, zh: 未分析库存}
anomaly_table_cut: {en: "Of the largest {kept} of {n} abnormal swings, {up} went up", zh: "{n} 处异常波动中，最大的 {kept} 处有 {up} 处偏高"}
headline_above:
  en: "{category}: {measure} {change}% above usual in the week of {week}"
  zh: "{category}：{week}当周{measure}比正常水平高 {change}%"
headline_below:
  en: "{category}: {measure} {change}% below usual in the week of {week}"
  zh: "{category}：{week}当周{measure}比正常水平低 {change}%"
marked_weeks: {en: "{measure} in full weeks. Abnormal weeks are orange.", zh: "各整周的{measure}，橙色为异常周。"}
category: {en: Category, zh: 品类}
week: {en: Week of, zh: 周起始日}
measure: {en: Measure, zh: 指标}
actual: {en: Actual, zh: 实际值}
usual: {en: Usual, zh: 正常水平}
change: {en: Change, zh: 偏离幅度}
on_last_week: {en: On the week before, zh: 环比}
part_week: {en: "{week} (part week)", zh: "{week}（非整周）"}
appendix: {en: "Appendix: totals for the weeks of {start} to {end}", zh: "附录：每周汇总（{start} 周至 {end} 周）"}
notes: {en: "Appendix: method and notes on the data", zh: 附录：方法与数据说明}
method:
  en: >-
    Weeks start on Monday. A category's usual level is the median of the nearest full weeks, up to {window}.
    A week is abnormal if it lies {score} robust standard deviations or more from that level, and the
    gap is at least {share}% of a usual week's total.
  zh: 每周从周一开始。品类的正常水平取最邻近的至多 {window} 个整周的中位数；偏离达到 {score} 个稳健标准差，且差额不低于常规周合计的 {share}% 时，记为异常。
