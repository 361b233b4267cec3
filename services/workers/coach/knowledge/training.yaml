# Model-written general information. health.yaml explains the keys.

easy-runs:
  title: {en: Easy runs, zh: 轻松跑}
  cues: [easy, slow + run, aerobic, base, polarized, polarised, 80/20, 轻松跑, 慢跑, 有氧, 极化]
  text:
    en: >-
      An easy run is slow enough to talk in full sentences. It builds the heart, the small blood
      vessels and the tendons at little cost in fatigue. Most runners do well with about 80% of their
      time easy and the rest hard, which is the idea behind polarized training.
    zh: "轻松跑的强度是能说完整的句子。它以很小的疲劳代价锻炼心脏、毛细血管和肌腱。\
      多数跑者适合约 80% 的时间轻松跑，其余为高强度，这就是极化训练的思路。"

tempo:
  title: {en: Tempo runs and the lactate threshold, zh: 节奏跑与乳酸阈值}
  cues: [tempo, threshold, lactate, 节奏跑, 乳酸, 阈值]
  text:
    en: >-
      The lactate threshold is about the fastest pace that you could hold for an hour. A tempo run
      spends 20 to 30 minutes at that comfortably hard pace, between a warm-up and a cool-down. It
      raises the speed that you can sustain. Once a week is enough.
    zh: "乳酸阈值大致是你能坚持一小时的最快配速。节奏跑是在热身和放松之间，以这个有点吃力的配速跑 20 到 30 分钟。\
      它能提高你可以持续的速度。每周一次就够了。"

intervals:
  title: {en: Intervals, zh: 间歇跑}
  cues: [interval, speed work, speedwork, get faster, run faster, improve + vo2max, 间歇, 速度训练,
         提高 + 摄氧量, 跑得更快]
  text:
    en: >-
      Intervals are hard efforts of 3 to 5 minutes, near your 5 km race pace, with a jog almost as
      long between them. The breaks let you gather more time near VO2max than one effort could. Keep
      the hard running under 8% of the week's distance, and follow it with an easy day.
    zh: "间歇跑是以接近 5 公里比赛的配速跑 3 到 5 分钟，中间慢跑差不多同样的时间。\
      有了间歇，就能在接近最大摄氧量的强度下累积更多时间。快跑部分不要超过周跑量的 8%，次日安排轻松跑。"

vo2max:
  title: {en: VO2max and VDOT, zh: 最大摄氧量与 VDOT}
  cues: [vo2max, vo2, vdot, oxygen, 摄氧量, 跑力]
  text:
    en: >-
      VO2max is the most oxygen that your body can use, in millilitres per kilogram per minute. VDOT
      is the VO2max that a race result implies, by the formulas of Daniels and Gilbert, so it also
      reflects how economically you run. Taken from training runs it reads low, because they are not
      all-out. Steady mileage and some interval work raise it.
    zh: "最大摄氧量是身体利用氧气的上限，单位是每公斤体重每分钟的毫升数。\
      VDOT 是用丹尼尔斯和吉尔伯特的公式从比赛成绩推算的最大摄氧量，因此也反映跑步经济性。\
      用日常训练推算会偏低，因为训练并非全力。稳定的跑量加上适量间歇跑可以提高它。"

long-run:
  title: {en: The long run, zh: 长距离跑}
  cues: [long run, lsd, endurance, 长距离, 耐力]
  text:
    en: >-
      The weekly long run builds endurance and teaches the body to spare its carbohydrate. Run it at
      an easy pace, for about a third of the week's distance and seldom over 150 minutes. Lengthen it
      by no more than a tenth at a time.
    zh: "每周的长距离跑能提高耐力，并让身体学会节省糖原。用轻松配速完成，距离约为周跑量的三分之一，一般不超过 150 分钟。\
      每次加长不要超过一成。"

progression:
  title: {en: Adding distance, zh: 增加跑量}
  cues: [increase, build up, percent rule, 10% rule, progression, add + mileage, add + distance,
         training load, 增加 + 跑量, 加量, 提高 + 跑量, 训练负荷]
  text:
    en: >-
      Bones and tendons adapt more slowly than fitness does. A common rule of thumb is to add at most
      10% a week, with a lighter week after every three. Add distance or intensity, but not both at
      once. A week far above your monthly average is a reason to ease off.
    zh: "骨骼和肌腱的适应比心肺慢。常用的经验法则是每周加量不超过 10%，每三周后安排一个减量周。\
      距离和强度不要同时增加。如果某一周远高于月平均水平，就应该缓一缓。"

heart-rate:
  title: {en: Heart rate zones, zh: 心率区间}
  cues: [heart rate, zone, 心率]
  text:
    en: >-
      Five zones are commonly set in steps of a tenth from half of your maximum heart rate. Zone 2,
      at 60% to 70%, is easy running, and zone 4, at 80% to 90%, is near the threshold. Formulas by
      age can be far off for one person. Heat, caffeine and poor sleep all raise the heart rate.
    zh: "常用的五个心率区间从最大心率的一半起，每一成为一区。二区为 60% 到 70%，对应轻松跑；四区为 80% 到 90%，接近乳酸阈值。\
      按年龄估算的最大心率对个人可能误差很大。高温、咖啡因和睡眠不足都会使心率升高。"

taper:
  title: {en: Tapering for a race, zh: 赛前减量}
  cues: [taper, before + race, before + marathon, 减量, 赛前]
  text:
    en: >-
      A taper sheds fatigue and keeps fitness. Over the last two weeks before a marathon, or the last
      week before a short race, cut the distance by 40% to 60%. Keep a little running at race pace,
      and try nothing new on the day.
    zh: "赛前减量是为了消除疲劳并保持体能。在马拉松前两周或短距离比赛前一周，把跑量减少 40% 到 60%。\
      保留少量比赛配速跑，比赛当天不要尝试新东西。"

periodization:
  title: {en: Periodization, zh: 周期化训练}
  cues: [periodization, periodisation, phase, prepare + marathon, train for, 周期, 备战, 备赛]
  text:
    en: >-
      Periodization divides the months before a race into phases. Easy distance comes first, then
      threshold and interval work, then running at race pace, and last the taper. A first marathon
      usually takes 16 to 20 weeks on top of a habit of regular running.
    zh: "周期化训练把赛前几个月分成几个阶段。先积累轻松跑量，再加入阈值跑和间歇跑，然后练比赛配速，最后减量。\
      在规律跑步的基础上，首次马拉松通常需要准备 16 到 20 周。"

form:
  title: {en: Cadence and form, zh: 步频与跑姿}
  cues: [cadence, form, technique, stride length, posture, foot strike, 步频, 跑姿, 步幅, 姿势]
  text:
    en: >-
      No one cadence suits everybody, and most runners take 160 to 185 steps a minute. If your foot
      lands far ahead of your body, about 5% more steps can ease the load on the knee. Run tall with
      loose shoulders, and change your form only gradually.
    zh: "没有适合所有人的步频，多数跑者为每分钟 160 到 185 步。如果落脚点远在身体前方，把步频提高约 5% 可以减轻膝盖负担。\
      保持身体挺拔、肩部放松，跑姿要逐步调整。"

strength:
  title: {en: Strength training, zh: 力量训练}
  cues: [strength, weights, lifting, gym, core, 力量, 核心]
  text:
    en: >-
      Two short strength sessions a week improve running economy. Squats, lunges, calf raises and
      planks cover most needs. Do them on a day with no run or after an easy one.
    zh: "每周两次简短的力量训练可以提高跑步经济性。深蹲、弓步、提踵和平板支撑就能满足大部分需要。安排在不跑步的日子或轻松跑之后。"

warm-up:
  title: {en: Warming up and stretching, zh: 热身与拉伸}
  cues: [warm up, warmup, cool down, stretch, 热身, 拉伸]
  text:
    en: >-
      Before fast running, jog for 10 minutes and add leg swings and a few short accelerations. An
      easy run needs only a slow start. Save long stretches for afterwards, if you like them.
    zh: "快跑之前先慢跑 10 分钟，再做摆腿和几次短加速。轻松跑只需起步慢一点。静态拉伸可以留到跑后再做。"

recovery:
  title: {en: Rest and recovery, zh: 休息与恢复}
  cues: [recover, recovery, rest, sleep, overtraining, every day, 恢复, 休息, 睡眠, 过度训练, 每天跑]
  text:
    en: >-
      Fitness grows in the rest after training. Take at least one day off a week, leave two days
      between hard sessions, and sleep 7 to 9 hours. Lasting tiredness, poor sleep and a raised
      resting pulse are signs to cut back.
    zh: "体能是在训练后的休息中增长的。每周至少休息一天，两次高强度课间隔两天，每晚睡 7 到 9 小时。\
      持续疲劳、睡眠变差和静息心率升高都是需要减量的信号。"

hills-and-strides:
  title: {en: "Hills, strides and fartlek", zh: 坡跑、加速跑与法特莱克}
  cues: [hill, strides, fartlek, 坡, 加速跑, 法特莱克, 变速跑]
  text:
    en: >-
      Hill repeats build power with less impact than sprints on the flat. Strides are relaxed
      accelerations of about 20 seconds after an easy run. Fartlek mixes faster and slower stretches
      by feel. All three are a gentle way into speed work.
    zh: "上坡重复跑能增强力量，冲击又比平地冲刺小。加速跑是在轻松跑后做约 20 秒的放松加速。\
      法特莱克是凭感觉快慢交替。这三种都是入门速度训练的温和方式。"
