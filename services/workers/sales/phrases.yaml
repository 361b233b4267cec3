# Any phrase may use {unit} ("week"), {Unit}, {adjective} ("Weekly"), {measure} and {Measure}.
comma: {en: ", ", zh: "、"}
semicolon: {en: "; ", zh: "；"}
bracketed: {en: " ({what})", zh: "（{what}）"}
more: {en: "{names} and {n} more", zh: "{names}及另外 {n} 个"}
range: {en: "{start} to {end}", zh: "{start} 至 {end}"}
all_regions: {en: All regions, zh: 全部区域}
all_but: {en: "All regions except {names}", zh: "除{names}外的全部区域"}
all_products: {en: All products, zh: 全部商品}
blank: {en: (blank), zh: （空白）}
sales: {en: Sales, zh: 销售额}
stock: {en: Stock, zh: 库存}

# Time
date: {en: Date, zh: 日期}
day: {en: Day, zh: 日}
week: {en: Week, zh: 周}
month: {en: Month, zh: 月}
quarter: {en: Quarter, zh: 季度}
year: {en: Year, zh: 年}
weekday: {en: Weekday, zh: 星期}
hour: {en: Hour, zh: 小时}
period: {en: Period, zh: 时间}
day_adjective: {en: Daily, zh: 每日}
week_adjective: {en: Weekly, zh: 周度}
month_adjective: {en: Monthly, zh: 月度}
quarter_adjective: {en: Quarterly, zh: 季度}
year_adjective: {en: Yearly, zh: 年度}
in_day: {en: "on {day}", zh: "{day}当天"}
in_week: {en: "in the week of {day}", zh: "{day}当周"}
in_slot: {en: "in {name}", zh: "{name} "}

# Files and columns
sample: {en: the synthetic sample data, zh: 合成示例数据}
sample_used:
  en: No file was given, so these figures come from synthetic sample data, not from a real business.
  zh: 未提供文件，这些数字来自合成的示例数据，并非真实业务数据。
file_missing:
  en: "No {kind} file was sent, only: {names}. Send one under the name {kind}."
  zh: "没有收到 {kind} 文件，只收到：{names}。请以 {kind} 为名称发送该文件。"
no_rows: {en: "{source} has no row with both a date and a figure.", zh: "{source} 中没有同时含日期和数值的行。"}
no_dates: {en: "{source} has no column of dates.", zh: "{source} 没有日期列。"}
no_amount_column:
  en: "{source} has no column for the amount, nor for both quantity and price. Its columns are: {names}."
  zh: "{source} 没有销售额列，也没有同时给出数量和单价。现有的列：{names}。"
no_stock_column: {en: "{source} has no column for the stock. Its columns are: {names}.", zh: "{source} 没有库存列。现有的列：{names}。"}
settle: {en: "Give the input {option}", zh: "请提供输入 {option}"}
guessed_amount: {en: "Sales are taken to be {header}.", zh: "销售额取自 {header}。"}
guessed_stock: {en: "Stock is taken to be {header}.", zh: "库存取自 {header}。"}
open_date: {en: "In {source}, the date could be any of: {names}.", zh: "{source} 中可作为日期的列有：{names}。"}
open_amount: {en: "In {source}, the sales amount could be any of: {names}.", zh: "{source} 中可作为销售额的列有：{names}。"}
open_stock: {en: "In {source}, the stock could be any of: {names}.", zh: "{source} 中可作为库存的列有：{names}。"}
ask_column: {en: "Which column is it?", zh: 请问用哪一列？}

# Queries that do not fit
unread:
  en: "These words were not understood, so the answer may not fit them: {words}."
  zh: "未能理解以下内容，回答可能与之不符：{words}。"
kept:
  en: "Kept from earlier in the conversation: {scope}. To start anew, name a figure and its period, or say “overall”."
  zh: "沿用了之前的范围：{scope}。如需重新开始，请同时说明指标和时间，或说“全部时间”。"
left_unread:
  en: "Earlier, {words} was not understood, and this answer does not allow for it either."
  zh: "之前未能理解{words}，这次的回答同样没有考虑。"
needs_model: {en: "Only a model could read {words}.", zh: "{words}需要模型才能理解。"}
unknown_column: {en: "No one column of {source} is “{name}”. Its columns are: {names}.", zh: "{source}中没有唯一对应“{name}”的列，现有的列：{names}。"}
unknown_name: {en: "Nothing in {source} is called “{name}”. The nearest are: {names}.", zh: "{source}中没有“{name}”，相近的有：{names}。"}
several_columns: {en: "“{name}” is in several columns of {source}: {names}. Name one.", zh: "{source}中有多列含“{name}”：{names}。请指明一列。"}
mixed_columns:
  en: "{name} are in different columns of {source} ({names}), so each needs a filter of its own."
  zh: "{name}分属{source}的不同列（{names}），请分别筛选。"
one_value: {en: "A filter with {op} takes one value.", zh: "{op} 条件只能有一个值。"}
not_comparable: {en: "“{name}” cannot be compared with {column}, whose values are like “{example}”.", zh: "“{name}”无法与{column}比较，该列的值形如“{example}”。"}
not_numbers: {en: "The column {column} of {source} does not hold numbers.", zh: "{source}的{column}列不是数值。"}
no_distinct_per: {en: "A count of different values takes no `per`. Group by that column instead.", zh: "去重计数不能使用 per，请改为按该列分组。"}
no_change: {en: "A rise or a fall needs several periods, or a grouping by time.", zh: 按涨跌排序需要多段时间，或按时间分组。}
not_grouped: {en: "The limit is within “{name}”, but the query is not grouped by it.", zh: "查询没有按“{name}”分组，无法在其中取前几名。"}
unknown_region:
  en: "There is no region “{name}” in {source}. The regions there are: {names}."
  zh: "{source}中没有区域“{name}”，现有区域：{names}。"
no_regions:
  en: "There is no region column in {source}, so “{name}” cannot be picked out."
  zh: "{source}没有区域列，无法筛选“{name}”。"
empty_period:
  en: "There are no rows from {asked} in {source}. The rows there run from {covered}."
  zh: "{source}在 {asked} 没有记录，现有记录的范围是 {covered}。"
not_in_stock: {en: "Nothing in {source} matches: {names}.", zh: "{source}中没有与“{names}”对应的内容。"}
no_counts: {en: "{source} has no count for that scope.", zh: "{source}中没有该范围的盘点记录。"}
ask_region: {en: "Which region do you want, or “all regions”?", zh: 请问要看哪个区域，还是“全部区域”？}
ask_period: {en: "Which period do you want?", zh: 请问要看哪段时间？}

# Answers
op is: {en: "{column} is {names}", zh: "{column}为{names}"}
op is_not: {en: "{column} is not {names}", zh: "{column}不含{names}"}
op contains: {en: "{column} contains {names}", zh: "{column}包含“{names}”"}
op lacks: {en: "{column} does not contain {names}", zh: "{column}不包含“{names}”"}
op >: {en: "{column} > {names}", zh: "{column} > {names}"}
op >=: {en: "{column} ≥ {names}", zh: "{column} ≥ {names}"}
op <: {en: "{column} < {names}", zh: "{column} < {names}"}
op <=: {en: "{column} ≤ {names}", zh: "{column} ≤ {names}"}
of sum: {en: "{column}", zh: "{column}"}
of average: {en: "Average {column}", zh: "平均{column}"}
of median: {en: "Median {column}", zh: "{column}中位数"}
of min: {en: "Lowest {column}", zh: "最低{column}"}
of max: {en: "Highest {column}", zh: "最高{column}"}
of count: {en: Rows, zh: 记录数}
of distinct: {en: "Count of {column}", zh: "{column}个数"}
of per: {en: "{what} per {column}", zh: "每{column}{what}"}
by: {en: "{what} by {names}", zh: "{what}（按{names}）"}
answer: {en: "{heading}: {figures}.", zh: "{heading}：{figures}。"}
none: {en: none, zh: 无}
share: {en: "Share (%)", zh: "占比（%）"}
difference: {en: Change, zh: 变化}
per_day: {en: Per day covered, zh: 日均}
growth_per_day: {en: "Change per day covered (%)", zh: "日均变化（%）"}
growth: {en: "Change (%)", zh: "变化（%）"}
unranked: {en: "Rows with an empty {names} are not ranked.", zh: "未填写{names}的行不参与排名。"}
tied: {en: "Level with the last one listed: {names}.", zh: "与最后一名并列的还有：{names}。"}
first_rows: {en: "The table has the first {kept} of {n} rows.", zh: "共 {n} 行，仅列出前 {kept} 行。"}
cut_short: {en: "Covered only in part: {names}.", zh: "以下各期不完整：{names}。"}
incomplete:
  en: "{source}: rows left out for lack of a date or a figure: {n} (lines {lines})."
  zh: "{source}：有 {n} 行缺少日期或数值，未计入（行号：{lines}）。"
blank_rows: {en: "Rows left out because their {column} is empty: {n}.", zh: "有 {n} 行未填写{column}，未计入。"}
negative:
  en: "Returns and cancellations (rows with a negative amount: {n}) are subtracted."
  zh: "退货和取消（金额为负的 {n} 行）已从销售额中扣除。"
negative_counted:
  en: "Counts include returns and cancellations (rows with a negative amount: {n})."
  zh: "计数包含退货和取消（金额为负的 {n} 行）。"
clipped:
  en: "Of {asked}, {source} covers only {covered}."
  zh: "{asked} 之中，{source}只覆盖 {covered}。"
whole_slots:
  en: "{source} has one figure a {unit}, so these figures are for {to}."
  zh: "{source}每{unit}只有一个数字，因此统计范围是 {to}。"
coarser:
  en: "{source} has one figure a {unit}, so it is shown by {unit}."
  zh: "{source}每{unit}只有一个数字，因此按{unit}列出。"
no_stock_file:
  en: Stock was not analysed, because no inventory file was given.
  zh: 未提供库存文件，因此未分析库存。
no_stock: {en: "Stock was not analysed. {why}", zh: "未分析库存。{why}"}

# Over time
per_slot: {en: "{Measure} by {unit}", zh: "每{unit}{Measure}"}
no_shared_slots:
  en: The stock counts fall in none of the {unit}s that have sales.
  zh: 库存盘点日期与有销售记录的{unit}没有交集。
other_scope:
  en: "The sales are for {sales}, but the stock is for {stock}."
  zh: "销售数据的范围是{sales}，而库存数据的范围是{stock}。"
part_slots:
  en: "Part {unit}s count in the totals, but not in averages or anomalies: {names}."
  zh: "非整{unit}计入合计，但不参与平均值和异常判断：{names}。"
gaps:
  en: "{Unit}s left out because the sales data has no row at all in them: {n}."
  zh: "有 {n} 期在销售数据中没有任何记录，未列出。"

# Anomalies
above:
  en: "{category}: {measure} of {actual} {when}, {change}% above the usual {usual}."
  zh: "{category}：{when}{measure}为 {actual}，比正常水平 {usual} 高 {change}%。"
below:
  en: "{category}: {measure} of {actual} {when}, {change}% below the usual {usual}."
  zh: "{category}：{when}{measure}为 {actual}，比正常水平 {usual} 低 {change}%。"
also_abnormal: {en: "The same {unit} was abnormal for its {measure}.", zh: "同期{measure}也出现异常。"}
too_short:
  en: "Anomalies were not looked for: that takes {needed} full {unit}s, and this period has {n}. Ask for a longer one."
  zh: "未做异常判断：至少需要 {needed} 个整{unit}，本期只有 {n} 个。请选择更长的时间范围。"
unjudged:
  en: "{Measure}: categories not judged, because most of their {unit}s are empty: {n}."
  zh: "{Measure}：有 {n} 个品类多数时间没有数据，未做异常判断。"
long_tail: {en: "The {n} smallest categories were not judged.", zh: "最小的 {n} 个品类未做异常判断。"}
largest_listed: {en: "Only the largest {kept} of {n} anomalies are listed.", zh: "共 {n} 处异常，仅列出最大的 {kept} 处。"}

# The deck
deck_sales: {en: "{adjective} sales review", zh: "销售{adjective}分析"}
deck_both: {en: "{adjective} sales and stock review", zh: "销售与库存{adjective}分析"}
source: {en: "Source: {source}", zh: "数据来源：{source}"}
in_unit: {en: "{what} ({currency})", zh: "{what}（{currency}）"}
summary_anomalies:
  en: "{Measure} came to {total}, with abnormal swings in {names}"
  zh: "{Measure}为 {total}，{names}出现异常波动"
summary_many: {en: "{Measure} came to {total}, with {n} abnormal swings", zh: "{Measure}为 {total}，共发现 {n} 处异常波动"}
summary_calm: {en: "{Measure} came to {total}, with no abnormal swing found", zh: "{Measure}为 {total}，未发现异常波动"}
summary_plain: {en: "{Measure} came to {total}", zh: "{Measure}为 {total}"}
total: {en: "Total {measure}", zh: "{Measure}合计"}
overall: {en: "{Measure}", zh: "{Measure}"}
average: {en: "Average full {unit}", zh: "整{unit}平均值"}
closing_stock: {en: Closing stock, zh: 期末库存}
anomaly_count: {en: Abnormal swings, zh: 异常波动}
highest: {en: "{name} is the highest of these, at {value}", zh: "其中{name}最高，为 {value}"}
peak: {en: "{Measure} peaked at {value} {when}", zh: "{Measure}在{when}达到峰值 {value}"}
grey_slots: {en: "Grey columns are part {unit}s.", zh: "灰色柱为非整{unit}。"}
leader: {en: "{category} leads, with {share}% of {measure}", zh: "{category}{Measure}最高，占 {share}%"}
top_categories: {en: "{Measure} of the largest categories", zh: "主要品类{Measure}"}
stock_end:
  en: "Stock closed at {value}, after a low of {low} {when}"
  zh: "期末库存 {value}，最低点为{when}的 {low}"
stock_end_low: {en: "Stock closed at {value}, its lowest in the period", zh: "期末库存 {value}，为本期最低"}
slot_stock: {en: "Stock at each {unit}'s last count", zh: "每{unit}最后一次盘点的库存"}
anomaly_table: {en: "Of {n} abnormal swings, {up} went up and {down} down", zh: "{n} 处异常波动中，{up} 处偏高，{down} 处偏低"}
anomaly_table_up: {en: "All {n} abnormal swings were spikes", zh: "{n} 处异常波动均为突增"}
anomaly_table_down: {en: "All {n} abnormal swings were drops", zh: "{n} 处异常波动均为骤降"}
anomaly_table_cut: {en: "Of the largest {kept} of {n} abnormal swings, {up} went up", zh: "{n} 处异常波动中，最大的 {kept} 处有 {up} 处偏高"}
headline_above:
  en: "{category}: {measure} {change}% above usual {when}"
  zh: "{category}：{when}{measure}比正常水平高 {change}%"
headline_below:
  en: "{category}: {measure} {change}% below usual {when}"
  zh: "{category}：{when}{measure}比正常水平低 {change}%"
marked_slots: {en: "{what} in full {unit}s. Abnormal {unit}s are orange.", zh: "各整{unit}的{what}，橙色为异常。"}
category: {en: Category, zh: 品类}
slot: {en: "{Unit}", zh: "{Unit}"}
measure: {en: Measure, zh: 指标}
actual: {en: Actual, zh: 实际值}
usual: {en: Usual, zh: 正常水平}
change: {en: Change, zh: 偏离幅度}
on_the_last: {en: "On the {unit} before", zh: 环比}
full_slot: {en: "{name}", zh: "{name}"}
part_slot: {en: "{name} (part {unit})", zh: "{name}（非整{unit}）"}
appendix: {en: "Appendix: {measure} by {unit}, {start} to {end}", zh: "附录：每{unit}汇总（{start} 至 {end}）"}
notes: {en: "Appendix: method and notes on the data", zh: 附录：方法与数据说明}
method:
  en: >-
    A category's usual level is the median of the nearest full {unit}s, up to {window}.
    A {unit} is abnormal if it lies {score} robust standard deviations or more from that level, and the
    gap is at least {share}% of a usual {unit}'s total.
  zh: 品类的正常水平取最邻近的至多 {window} 个整{unit}的中位数；偏离达到 {score} 个稳健标准差，且差额不低于常规一{unit}合计的 {share}% 时，记为异常。
