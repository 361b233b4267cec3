# Requests to the shipped teams, by set and team. Under a request stand model-written sentences on
# its results. In {right|wrong|wrong}, the first wording is true and each other one is a fault.
# Do not change the checker for a row of `held out`: move the row to `tuning` first.

core:
  variety:
    Draft the application dossier for the rapeseed variety 秦油2026: []
    起草油菜品种秦油2026的申报材料: []
  sales:
    Sum up East China's sales and stock by week for the last three months, and find anomalies: []
    把华东区最近三个月的销售和库存按周汇总，找出异常波动的品类: []
  coach:
    my outer knee hurts; look at my last 30 days and tell me how to train next week: []
    我膝盖外侧疼，看看我最近30天的跑步记录，告诉我下周怎么练: []
  concierge:
    Cast my BaZi chart. I was born on 17 May 1990 at 14:30, female.: []
    帮我排八字，1990年5月17日14:30出生，女: []
    "Score my PHQ-9: 1, 2, 1, 2, 1, 0, 1, 2, 0": []
    我的 PHQ-9 答案是 1,2,1,2,1,0,1,2,0，帮我算分: []

tuning:
  variety:
    Draft the application dossier for the variety 秦油2027:
      - "{秦油2027|秦油2029} matures in {238 days|228 days|175 days|238 hours} and stands {175 cm|238 cm|175 m|185 cm} tall."
      - A plant carries {8|9|21} primary branches and about {300|400} pods, with {21|8|24} seeds in each pod.
      - It is a cross between {陕油28|陕油82} and 示例9R, and reaches {1.75 m|1.75 km|1.95 m}.
      - The variety {passed|failed} distinctness and stability but {failed|passed} uniformity.
      - Variation was {11.6%|1.6%|11.6 cm|-11.6%|21%}, and the overall DUS result is a {fail|pass}.
      - Uniformity was {not met|met}, so the variety {does not meet|meets} the DUS requirements.
      - Keep {20,000–25,000|20,000–35,000|1,000–1,500} plants per mu, and apply {30–40 kg|30–40 g|50–60 kg} of compound fertiliser.
      - Submit the application form with {eight|nine} attachments, including the {DUS test report|Kingsford test report}.
      - "**Growth period:** {238 days|296 days|238 cm}; **plant height:** {175 cm|157 cm|175 kg}."
    起草油菜品种汉油518的申报材料:
      - "{汉油518|汉油581}全生育期{219天|229天|159天|219厘米}，株高{159厘米|219厘米|159米|169厘米}。"
      - 一次有效分枝{7个|9个|20个}，单株角果数{274个|247个|219个}，每角粒数{20粒|7粒|25粒}。
      - 该品种{中感|高抗}菌核病，{高抗|中感}病毒病，抗倒性{强|弱}。
      - 特异性和一致性均{通过|未通过}测试，变异系数为{3.4%|4.3%|3.4厘米|-3.4%}。
      - DUS测试总体结论{尚不完整|为通过}。
      - 每亩留苗{2万至2.5万|3万至3.5万}株，底肥施复合肥{30至40公斤|30至40克|1000至1500公斤}。
      - 适宜在{长江中下游地区|河南省}种植，{9月下旬|7月下旬}至10月中旬播种。
    Did 汉油518 pass the DUS test?: []
    秦油2027的特征特性: []
    Draft the application dossier for the variety 汉油518:
      - "{汉油518|汉油618} has a growth period of {219 days|291 days|274 days|219 weeks} and a plant height of {159 cm|195 cm|159 mm|219 cm}."
      - On average it sets {274|247|159} pods per plant and {20|7|26} seeds per pod, on {seven|eleven} primary branches.
      - Distinctness and uniformity both {passed|failed}, while stability {is unclear|passed}.
      - The examiner measured a variation of {3.4%|7%|3.4 kg|-3.4%|4.4%}.
      - Overall, the DUS test {is incomplete|was passed|has failed}.
      - Spread {1,000–1,500 kg|1,000–1,500 tonnes|2,000–2,500 kg} of manure per mu, and sow along the {Yangtze|Mekong} from late {September|July}.
    起草油菜品种秦油2027的申报材料:
      - 秦油2027由{陕油28|中双11}与示例9R杂交选育而成，生育期约{238天|283天|296天|238小时}。
      - 植株高{175厘米|157厘米|175毫米|238厘米}，单株有效角果{296个|269个|175个}，每角{21粒|8粒|12粒}。
      - 对菌核病和病毒病均表现为{中抗|高抗}。
      - 该品种特异性、稳定性{合格|不合格}，但一致性{不合格|合格}，变异率达{11.6%|16.1%|11.6天}。
      - 综合来看，DUS测试{未通过|已通过}。
      - 育苗移栽应提前{7至10天|7至10周|12至15天}播种。
  sales:
    Sum up North China's sales and stock by week for February 2026, and find anomalies:
      - "{North China|West China} sold {CNY 2.09 million|CNY 2.90 million|USD 2.09 million|CNY 2.09 billion} in {February 2026|February 2025}."
      - A total of {69,868 units|68,968 units|29,723 units|69,868 kg} were sold.
      - "{Appliances|Clothing|Furniture} led with {¥525,840|¥443,950|$525,840}, or {25.1%|21.2%|28.1%} of the total."
      - Fresh food ({21.2%|17.6%}) and Clothing ({17.6%|21.2%|19.6%}) came next.
      - A full week averaged about {522,000|552,000|527,000} in sales.
      - Sales {rose|fell} from {518,638|581,638} in the week of 2 February to {527,006|520,747} in the week of {9 February|16 February}.
      - Stock stood at {29,723 units|29,326 units|29,723 yuan|27,923 units} on 28 February, worth {¥932,958|¥29,723|¥923,958}.
      - Drinks make up the {largest|smallest} stock, at {10,642|7,388|10,462} units.
      - In the week of 16 February, sales {slipped|climbed} {1.2%|4.2%} to {520,747|527,006}.
    华南区上个月的销售额是多少:
      - "{华南区|华西区}2月销售额为{241.3万元|214.3万元|241.3亿元|241.3万件|61.2万元}，共售出{79,654件|79,654元|76,954件}。"
      - "{家电|服装|家具}销售额{最高|最低}，达{61.15万元|51.43万元}，占{25.3%|21.3%|35.3%}。"
      - 其次是生鲜（{514,280元|426,870元}）和服装（{426,870元|462,870元|514,280元}）。
      - 日用品仅占{9.5%|11.3%|9.5元}，比家电{低|高}{15.8个百分点|12.8个百分点}。
      - 前三大品类合计占比{64.3%|68.3%}。
    What were South China's sales in the last 6 weeks?:
      - Between {18 February|8 February} and 31 March, sales totalled {3.81 million yuan|3.18 million yuan|3.81 million units}.
      - The best week began on {2 March|9 March}, with sales of {734,550|743,550|624,063}, {up|down} {20%|30%} on the week before.
      - Sales then {dropped|jumped} by {15.7%|12.7%} to {619,005|616,527} in the week of March 9.
      - Closing stock was {35,313|36,414|35,133} units, valued at {just over ¥1.06 million|just over ¥1.6 million|just over €1.06 million}.
      - Appliances brought in {921k|795k|912k}, {more|less} than Clothing's {795k|783k}.
      - "| Week | Sales | Closing stock |\n|---|---|---|\n| Feb 23 | {611,131|734,550} | {34,674|36,237|611,131} |"
    把华北区最近两个月的销售和库存按周汇总，找出异常:
      - 2月1日至{3月31日|4月30日}，华北区累计销售{445.08万元|454.08万元|445.08万美元}，完整周平均{52.9万元|59.2万元|54.9万元}。
      - "{3月23日|3月16日}当周销售额最高，为{549,236元|540,842元}，环比{增长|下降}{4.9%|6.9%}。"
      - 期末库存{28,677件|28,767件|28,677元|30,282件}，库存金额约{87.3万元|78.3万元|87.3万件}。
      - 饮料库存{最多|最少}，有{10,358件|7,187件}；家电只有{556件|1,080件|565件}。
      - 本期{未发现|发现3处}异常波动。
    Sum up South China's sales and stock by week for the last two months, and find anomalies:
      - "{South China|South Korea} took {¥5.26 million|¥5.62 million|£5.26 million|¥1.07 million} over the two months, on {170,642 units|170,642 yuan|176,042 units|35,313 units}."
      - "{One anomaly|Three anomalies} stood out: {Clothing|Snacks|Footwear} sales {surged|plunged} to {244,755|109,215|247,455} in the week of {2 March|16 March}."
      - That is {124%|142%|24.6%|124 units} {above|below} the usual {109,215|244,755|190,215}.
      - Appliances remained the {top|smallest} category with a {24.6%|20.8%|26.4%} share, ahead of Fresh food at {20.8%|19.9%}.
      - Weekly sales averaged {roughly 626,000|roughly 662,000|roughly 735,000} and peaked at {734,550|624,063|735,450}.
      - Inventory ended the period at {35,313 units|33,513 units|35,313 kg}, with Drinks accounting for {13,273|9,292} of them.
      - Stock {fell|rose} from 36,237 to {32,158|31,258} in the week of 9 March, a {drop|rise} of {11.3%|13.1%}.
      - "- **Household:** {¥476,544|¥583,545|¥467,544} ({9.1%|11.1%|-9.1%})"
    把华南区2026年1月的销售和库存按周汇总，找出异常波动的品类:
      - "{2026年1月|2026年3月}，{华南区|华北区}实现销售额{266.43万元|246.43万元|266.43万件|105.08万元}，销量{8.85万件|8.58万件|8.85万元}。"
      - 分品类看，家电以{67.3万元|57.5万元|76.3万元}居首，占比{25.3%|21.6%}；{日用品|零食|化妆品}最少，为{24.5万元|30.6万元}。
      - 三个完整周的销售额稳步{上升|下降}，从{590,718元|509,718元}{增至|降至}{605,284元|650,284元}。
      - 1月19日当周较前一周{增加|减少}{10,666元|16,066元}，{增幅|降幅}{1.8%|2.8%}。
      - 截至1月31日，库存共{34,595件|35,495件|34,595元|88,538件}，其中饮料{12,995件|8,423件}。
      - 周均销售额约{59.7万元|57.9万元|59.7万美元}。
    How much stock does North China have?: []
    华东区最近30天的销售额: []
  coach:
    Review my runs of the last 90 days:
      - You ran {40|45|31} times for a total of {285.3 km|258.3 km|285.3 miles|31.5 km}, at an average pace of {5:54/km|5:45/km|5:54/mile}.
      - Your VO2max is {39.7|37.9|36.3}, {up|down} {1.9|2.9} over the period.
      - Your VO2max has been {rising|falling}.
      - Your longest recent run was {14 km|33 km|14 miles|16 km}, and you average {31.5 km|33 km|35.1 km} a week.
      - In the week of {19 January|26 January} you covered {13.8 km|24.7 km} in {82 minutes|82 hours|149 minutes} over {three|five} runs.
      - Weekly distance {grew|shrank} from {13.8 km|18.3 km} in late January to {32.6 km|36.2 km} in the week of 23 March.
    看看我最近14天的跑步记录，安排下周训练:
      - 这段时间你跑了{8次|9次|8公里}，共{65公里|56公里|65米|33公里}，平均配速{5分46秒|5分07秒|5分56秒}。
      - 最大摄氧量为{39.7|37.9|33.6}，趋势{平稳|下降}。
      - 下周计划跑{33公里|31.5公里|38公里}，比近期的{31.5公里|33公里}{多|少}{1.5公里|2.5公里}。
      - "{周四|周三}安排{7公里|12公里|7分钟}节奏跑，配速{5:07|6:05|5:17}。"
      - "{周日|周二}（4月12日）跑{12公里|7公里|15公里}长距离。"
    What is a tempo run?: []
    my achilles hurts, plan my next week:
      - Next week {drops|rises} to {18 km|18 miles|28 km|31.5 km}, from a recent {31.5 km|18 km|35.1 km}.
      - That is a {reduction|gain} of about {43%|33%}.
      - Run {6 km|8 km|6 miles} easy on {Tuesday|Monday}, Thursday and Sunday, at {6:05|5:49|6:50} per km.
      - Do {3 sets of 15|3 sets of 25|5 sets of 15} slow calf raises.
      - "{Saturday|Sunday} is a rest day."
      - In March you logged {17 runs|19 runs|17 km} and {138 km|183 km|138 minutes}.
    look at my last 60 days and tell me how to train next week:
      - Since {31 January|13 January} you have completed {34 runs|43 runs|34 km}, covering {250.6 km|205.6 km|250.6 m|33 km} at {5:53 per km|6:05 per km|5:35 per km}.
      - Your estimated VO2max {improved|declined} by {1.5|2.5|14} points to {39.7|38.2|37.9}.
      - Your biggest week started on {23 March|16 March}, with {32.6 km|31.6 km|36.2 km} in {188 minutes|188 seconds|154 minutes}.
      - The plan {raises|cuts} your volume to {33 km|38 km|33 miles}, about {5%|15%} {more|less} than your recent {31.5 km|35.1 km}.
      - "{Thursday|Friday} is a {7 km|12 km|9 km} tempo run at {5:07/km|6:05/km|5:07/mile}."
      - Finish with a {12 km|7 km|21 km} long run on Sunday, {April 12|April 11|April 19}.
    分析我最近三个月的跑步记录: []
    我小腿疼，看看我最近21天的跑步记录，告诉我下周怎么练:
      - "{3月11日|3月1日}以来，你一共跑步{12次|15次|12天}，累计{96公里|69公里|96英里|18公里}，平均每公里{5分47秒|6分05秒|5分27秒}。"
      - 下周跑量从{31.5公里|35.1公里}{降到|增加到}{18公里|28公里|18米}，{减少|增加}约{43%|53%}。
      - 周二、周四和周日各轻松跑{6公里|8公里|6小时}，配速{6:05|5:47|6:35}。
      - 臀桥每组{12次|20次}，做{3组|5组}。
      - 3月23日那一周跑了{32.6公里|31.6公里|23.6公里}，用时{188分钟|183分钟|188秒}。
  concierge:
    "Score my GAD-7: 3, 2, 2, 1, 3, 0, 2":
      - Your {GAD-7|PHQ-9} score is {13|12|21} out of {21|27|13}, which is in the {moderate|severe|mild} range ({10–14|15–21}).
      - The screen is {positive|negative}.
      - You scored {3|2|1} points on "Feeling nervous, anxious, or on edge" and {1|3} on "Trouble relaxing".
      - The questionnaire is by {Spitzer|Hamilton}, Williams and Kroenke, and has {seven|nine} questions.
    我的 GAD-7 答案是 0,1,1,0,2,1,0，帮我算分:
      - 您的 GAD-7 总分为{5分|6分|21分|5天}（满分{21分|27分|5分}），属于{轻度|中度|重度}焦虑。
      - 筛查结果为{阴性|阳性}。
      - 第{5|4}题得分最高，为{2分|3分}。
    Zi Wei chart for 1979-03-21 at 09:40, male: []
    帮我排八字，2001年12月3日05:10出生，男:
      - 您出生于{2001年12月3日|2001年12月8日}{05:10|06:10}，生肖属{蛇|马}。
      - 年柱为{辛巳|己亥}，日柱为{庚子|甲子}，日主是{庚金|丙火}。
      - 五行中木{1|3}个、金{2|4}个。
      - 第一步大运戊戌从{2010年|2012年|2020年}开始。
    "Score my PHQ-9: 3, 3, 2, 2, 1, 3, 0, 1, 0":
      - You scored {15|16|27|15%} on the {PHQ-9|BDI-2}, out of a possible {27|21|15}.
      - That falls in the {moderately severe|mild|minimal} band, which covers {15 to 19|20 to 27} points.
      - This is a {positive|negative} screen, so please see a doctor soon.
      - You answered "{Not at all|Nearly every day}" to question 9, which scores {0|3} points.
    我的 GAD-7 答案是 2,3,3,2,1,2,3，帮我算分:
      - 本次测评得分{16分|18分|21分|16%}，处于{重度|轻度|中度}区间（{15–21分|10–14分}）。
      - 筛查结果呈{阳性|阴性}，请尽快就医。
      - 共有{3|5}道题选择了“几乎每天”。
    帮我排紫微斗数，1995年8月9日20:15出生，女: []
    Cast my BaZi chart. I was born on 2 February 1968 at 23:20, male.:
      - You were born on {2 February 1968|12 February 1968} at {11:20 pm|11:20 am|10:20 pm}, in the year of the {Goat|Monkey}.
      - Your day master is {Yang Water|Yin Metal}, and your day pillar is {壬寅|癸丑|甲午}.
      - The chart has {four|two|five} Water and {two|three} Earth, but no Metal.
      - Your first luck cycle, 壬子, began in {1977|1979|1987}.

held out:
  variety:
    What are the characteristics of 秦油2026?:
      - "{秦油2026|秦油2062} is bred from {陕油28|陕油38} and 华油杂62R, and takes {232 days|223 days|168 days|232 months} to mature."
      - Plants grow to about {1.7 m|2.3 m|1.7 cm} and form {nine|six|22} primary branches.
      - Each plant bears {320|230|168} pods, each holding {22|9|32} seeds.
      - "- Height: {168 cm|186 cm|232 cm|168 km|-168 cm}"
    汉油518的DUS测试结论:
      - "{汉油518|汉油528}的特异性{已通过|未通过}，变异率仅{3.4%|5.4%|3.4公斤|-3.4%}。"
  sales:
    Sum up East China's sales and stock by week for March 2026:
      - "{March|June} sales in {East China|East Asia} came to {¥3,559,296|¥3,595,296|$3,559,296|¥1,266,282}, from {112,860 units|121,860 units|41,737 units|112,860 yuan}."
      - Appliances contributed {29.1%|20.2%|21.9%} ({¥1.03 million|¥1.30 million|¥0.72 million}), followed by {Fresh food|Drinks|Garden tools} with {20.2%|16.7%}.
      - The week of {16 March|23 March} was the {highest|lowest} for sales, at {¥952,409|¥925,409|¥780,863}.
      - In the week of 23 March sales {fell back|rose} {19.3%|13.9%} to {768,404|760,132}.
      - The average full week brought in {¥815,452|¥851,452|¥768,404|815,452 kg}.
      - At the last count, on {31 March|13 April}, {41,737 units|46,168 units|47,137 units} were in stock, with a value of {¥1.27 million|¥3.56 million|€1.27 million}.
      - Snacks ({8,865|10,821}) and Household ({3,420|3,240|1,791}) hold far less stock than Drinks ({16,108|16,801}).
    把华北区最近三个月的销售和库存按周汇总，找出异常波动的品类:
      - "{一季度|二季度}{华北区|华中区}销售总额{675.8万元|657.8万元|675.8万件|170.4万元}，共售出{22.4万件|24.2万件|22.4万元}。"
      - 家电贡献{170.35万元|145.67万元|107.35万元}，占{25.2%|21.6%|-25.2%}；生鲜{145.67万元|118.65万元}，占{21.6%|26.1%}。
      - 完整周的平均销售额为{525,752元|552,752元|549,236元|525,752件}。
      - 3月9日当周销售额{升至|降至}{540,842元|529,607元|548,042元}，较前一周{增长|下降}{2.1%|3.1%}。
      - 库存在{2月9日|2月23日}当周降到最低的{27,973件|29,773件|28,279件}。
    华东区现在有多少库存:
      - 截至{3月31日|3月13日}，华东区库存{41,737件|47,137件|16,108件}，价值{126.6万元|162.6万元|126.6亿元}。
      - 其中{饮料|零食}最多（{16,108件|10,821件}），{家电|服装}最少（{732件|372件}）。
  coach:
    my shin hurts; review my last 45 days and plan next week:
      - From {15 February|5 February} to 31 March you recorded {25 runs|52 runs|25 km} totalling {194.5 km|149.5 km|194.5 miles|32.6 km}.
      - Your average pace was {5:51/km|6:05/km|5:15/km}, and your VO2max {rose|dropped} by {1.1|2.1} to {39.7|37.8|42.7}.
      - Last week you ran {33 km|31.5 km|43 km|33 m}.
      - Next week's plan is {18 km|31.5 km|24 km}, split into {three|five} easy runs of {6 km|9 km|6 hours}.
      - Add {3 holds of 30 seconds|3 holds of 45 seconds|3 holds of 30 minutes} of single-leg balance, and rest on {Saturday|Thursday}.
    分析我最近两个月的跑步记录:
      - 两个月里你完成了{33次|35次|33公里}跑步，总里程{246.8公里|264.8公里|31.5公里|246.8米}。
      - 最大摄氧量{提高|降低}了{1.5|2.5}，目前为{39.7|37.1|41.7}。
      - 2月2日那周跑了{25.6公里|26.7公里|26.5公里}，到3月23日那周已{增加|减少}到{32.6公里|36.2公里}。
      - 最长的一次跑了{14公里|33公里|17公里|14分钟}。
  concierge:
    "Score my GAD-7: 1, 2, 1, 0, 1, 2, 1":
      - Your total is {8|9|21|-8} points of a maximum of {21|8|24}.
      - A score of {5–9|10–14} is the {mild|moderate|minimal} band, and the screen is {negative|positive}.
      - For "Trouble relaxing" you chose "{Not at all|Several days}" ({0|2} points).
    我的 PHQ-9 答案是 2,2,1,3,0,2,1,1,0，帮我算分:
      - 您的 {PHQ-9|PHQ-2} 总分是{12分|13分|27分|12公斤}，满分{27分|21分|12分}，程度为{中度|重度|轻度}。
      - “感觉疲倦或没有活力”一项得{3分|2分|5分}，筛查为{阳性|阴性}。
    Zi Wei chart for 2003-06-30 at 16:05, female:
      - For a birth on {30 June 2003|30 July 2003|30 June 2004} at {4:05 pm|4:50 pm}, the life palace is {Hai|Mao} and its ruler is {Ju Men|Tian Xiang|Jupiter}.
