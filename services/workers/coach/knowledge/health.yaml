# Model-written general information, which no clinician has reviewed.
#
# A passage is found by its cues: phrases, in any inflection, where `a + b` needs both.
# `care` is what it means for the plan: `reduce` the running, or `rest` from it.

it-band:
  title: {en: Iliotibial (IT) band pain, zh: 髂胫束疼痛}
  cues: [iliotibial, it band, itb, itbs, outer + knee, outside + knee, lateral + knee,
         side of + knee, 髂胫束, 膝 + 外侧, 膝 + 外面, 膝 + 外边]
  care: reduce
  text:
    en: >-
      Pain on the outside of the knee that starts at about the same point in each run is often
      iliotibial (IT) band pain. It tends to follow a jump in distance or a lot of downhill running.
      Run less, keep to flat ground, and stop before the pain begins. Strengthen the hips with
      clamshells, side-lying leg raises, lateral band walks and single-leg glute bridges. See a
      physiotherapist if the knee swells, locks or hurts when you walk, or is no better in two weeks.
    zh: "膝盖外侧疼痛，而且每次跑到差不多的距离就出现，常见原因是髂胫束疼痛。它多发生在跑量骤增或大量下坡跑之后。\
      应减少跑量，选择平路，在疼痛出现之前停下。用蚌式开合、侧卧抬腿、弹力带侧向走和单腿臀桥加强髋部力量。\
      如果膝盖肿胀、卡住、走路也疼，或两周仍无好转，请看医生或康复师。"
  exercises:
    en:
      Clamshells: 3 sets of 15 a side
      Side-lying leg raises: 3 sets of 12 a side
      Lateral band walks: 3 sets of 10 steps each way
      Single-leg glute bridges: 3 sets of 10 a side
    zh:
      蚌式开合: 每侧 15 次，3 组
      侧卧抬腿: 每侧 12 次，3 组
      弹力带侧向走: 每个方向 10 步，3 组
      单腿臀桥: 每侧 10 次，3 组

kneecap:
  title: {en: Pain around the kneecap, zh: 髌股疼痛（膝前痛）}
  cues: [knee, kneecap, front + knee, patella, patellar, patellofemoral, 膝, 髌, 膝 + 前侧]
  care: reduce
  text:
    en: >-
      The commonest knee pain in runners is a dull ache around or behind the kneecap, worse on stairs
      and after long sitting. Shorter runs on flat ground with slightly quicker steps take load off
      it. Strengthen the thighs and hips within a range that does not hurt. Have the knee examined if
      it swells, locks or gives way, or if the pain is on its inner side or began with a twist.
    zh: "跑者最常见的膝痛是髌骨周围或后方的钝痛，上下楼梯和久坐后加重。缩短距离、选择平路、稍微加快步频可以减轻负担。\
      在不痛的范围内加强大腿和髋部力量。如果膝盖肿胀、卡住、打软，疼痛在内侧，或由扭伤引起，请就医检查。"
  exercises:
    en: {Wall sits: 3 holds of 30 seconds, Straight-leg raises: 3 sets of 12 a side,
         Low step-downs: 3 sets of 8 a side}
    zh: {靠墙静蹲: 每次 30 秒，3 组, 直腿抬高: 每侧 12 次，3 组, 低台阶下步: 每侧 8 次，3 组}

shin:
  title: {en: Shin splints, zh: 胫骨内侧疼痛}
  cues: [shin, tibia, tibial, 胫骨, 小腿 + 内侧, 小腿 + 前侧, 小腿 + 前面, 迎面骨]
  care: reduce
  text:
    en: >-
      An ache spread along the inner edge of the shin is often shin splints, which follow a quick
      rise in training. Cut the distance, leave out speed work, and cycle or swim instead. Pain in
      one small spot, at night or when you hop may be a stress fracture, so stop running and have it
      examined.
    zh: "沿小腿内侧骨缘成片的酸痛，常是训练量增加过快引起的胫骨内侧应力综合征。应减少跑量，暂停速度课，改为骑车或游泳。\
      如果疼痛集中在一个点、夜间也痛或单脚跳时痛，可能是应力性骨折，请停跑并就医。"
  exercises:
    en: {Bent-knee calf raises: 3 sets of 15, Toe raises: 3 sets of 15,
         Single-leg balance: 3 holds of 30 seconds a side}
    zh: {屈膝提踵: 15 次，3 组, 勾脚尖: 15 次，3 组, 单腿站立: 每侧 30 秒，3 组}

stress-fracture:
  title: {en: Stress fractures, zh: 应力性骨折}
  cues: [fracture, bone + pain, bone + hurt, one spot, pain + at night, top of + foot, groin,
         骨折, 骨裂, 骨头 + 疼, 骨头 + 痛, 脚背, 腹股沟]
  care: rest
  text:
    en: >-
      Pain at one spot on a bone that grows during a run, or is there at rest, may be a stress
      fracture. The shin, the top of the foot and the groin are the usual places. Do not run on it.
      See a doctor, because an early X-ray can miss it and healing takes weeks without impact.
    zh: "骨头上某一点疼痛，越跑越重或休息时也痛，可能是应力性骨折。常见部位是小腿、脚背和腹股沟。不要带痛跑步。\
      请就医，因为早期 X 光可能看不出来，而愈合需要数周避免冲击。"

achilles:
  title: {en: Achilles tendon pain, zh: 跟腱疼痛}
  cues: [achilles, back of + heel, above + heel, 跟腱]
  care: reduce
  text:
    en: >-
      A tendon above the heel that is stiff in the morning and eases as you warm up is usually
      overloaded. Leave out hills and speed work, and load it slowly with calf raises. Mild
      discomfort that is gone by the next morning is acceptable. A sudden pop, or being unable to
      rise on your toes, needs care the same day.
    zh: "跟腱晨起僵硬、活动开后减轻，通常是负荷过大。应暂停爬坡和速度课，用缓慢的提踵逐步加载。\
      轻微不适且次日早晨消失是可以接受的。如果突然听到断裂声或无法踮脚，请当天就医。"
  exercises:
    en: {Slow calf raises: 3 sets of 15, Bent-knee calf raises: 3 sets of 15}
    zh: {慢速提踵: 15 次，3 组, 屈膝提踵: 15 次，3 组}

heel:
  title: {en: Heel and arch pain (plantar fasciitis), zh: 足底筋膜炎}
  cues: [plantar, heel, arch, sole, foot + pain, foot + hurt, foot + sore, bottom of + foot,
         脚疼, 脚痛, 足底, 脚底, 脚后跟, 脚跟, 足跟, 足弓]
  care: reduce
  text:
    en: >-
      Pain under the heel on the first steps of the morning is typical of plantar fasciitis. Run
      less, wear supportive shoes, and avoid going barefoot on hard floors. It often takes months to
      settle. See a doctor if there is numbness or swelling, or if it hurts at rest.
    zh: "早晨下床头几步脚跟底部疼痛，是足底筋膜炎的典型表现。应减少跑量，穿有支撑的鞋，避免在硬地上赤脚。\
      恢复常需要几个月。如果有麻木、肿胀或休息时也痛，请就医。"
  exercises:
    en: {Plantar fascia stretch: 3 holds of 30 seconds, Calf raises on a rolled towel: 3 sets of 12}
    zh: {足底筋膜拉伸: 每次 30 秒，3 组, 脚趾垫毛巾提踵: 12 次，3 组}

ankle:
  title: {en: Ankle sprains, zh: 踝关节扭伤}
  cues: [ankle, sprain, 踝, 崴, 脚腕, 脚脖子]
  care: rest
  text:
    en: >-
      After turning an ankle, protect it, raise it and use a compression bandage for the first days.
      Walk as the pain allows, and run again only when you can hop without pain. Balance practice
      lowers the chance of another sprain. If you cannot take four steps, or the bone is tender,
      have it examined.
    zh: "崴脚后的头几天应保护并抬高患处，用弹力绷带加压。在疼痛允许的范围内行走，单脚跳不痛后再恢复跑步。\
      平衡练习可以降低再次扭伤的风险。如果走不了四步或按压骨头疼痛，请就医。"

muscle-strain:
  title: {en: Calf and thigh strains, zh: 小腿和大腿肌肉拉伤}
  cues: [hamstring, calf, calves, thigh, quad, strain, pulled + muscle, 拉伤, 腘绳肌, 大腿, 小腿]
  care: reduce
  text:
    en: >-
      A sudden pull in the calf or thigh is usually a muscle strain. Do not stretch it hard in the
      first days. Jog again once brisk walking does not hurt, and add speed last. A large bruise
      should be examined, and a calf that is swollen, warm and red needs care the same day.
    zh: "小腿或大腿突然牵拉样疼痛，通常是肌肉拉伤。头几天不要用力拉伸。快走不痛后再慢跑，最后才加速度。\
      大片淤青应就医检查，小腿红肿发热则需要当天就医。"
  exercises:
    en: {Glute bridges: 3 sets of 12, Two-leg calf raises: 3 sets of 12}
    zh: {臀桥: 12 次，3 组, 双腿提踵: 12 次，3 组}

hip-and-back:
  title: {en: Hip and lower back pain, zh: 髋部和腰部疼痛}
  cues: [hip, glute, buttock, lower back, back pain, my back, 髋, 胯, 臀, 屁股, 腰]
  care: reduce
  text:
    en: >-
      An ache in the outer hip, buttock or lower back often comes with more load than the trunk and
      hip muscles are used to. Shorten your runs, avoid sloping roads, and keep moving gently. Deep
      groin pain should be examined. Numbness, a weak leg or trouble controlling the bladder needs
      care at once.
    zh: "髋外侧、臀部或腰部酸痛，常因负荷超过了躯干和髋部肌肉的承受能力。应缩短距离，避开倾斜路面，保持轻度活动。\
      腹股沟深处疼痛应就医检查。如有麻木、腿无力或大小便失控，请立即就医。"
  exercises:
    en: {Glute bridges: 3 sets of 12, Side planks: 3 holds of 20 seconds a side,
         Bird dogs: 3 sets of 8 a side}
    zh: {臀桥: 12 次，3 组, 侧平板支撑: 每侧 20 秒，3 组, 鸟狗式: 每侧 8 次，3 组}

soreness:
  title: {en: Soreness or injury, zh: 肌肉酸痛还是受伤}
  cues: [doms, soreness + injury, sore + muscle, sore + legs, through + pain, see a doctor, physio, prevent + injury,
         avoid + injury, 肌肉 + 酸, 腿 + 酸, 带伤, 忍痛, 看医生, 预防 + 伤, 避免 + 伤]
  text:
    en: >-
      Dull soreness in both legs a day or two after hard work is normal and passes by itself. Pain
      that is sharp, is on one side, changes your stride or grows during a run is a reason to stop.
      See a professional if it lasts more than two weeks or wakes you. Raising the load gradually is
      the best protection.
    zh: "大强度训练后一两天双腿酸胀是正常的，会自行消退。尖锐、单侧、影响跑姿或越跑越重的疼痛则应停跑。\
      如果持续两周以上或夜里痛醒，请就医。循序渐进地加量是最好的预防。"

cramps-and-stitches:
  title: {en: Cramps and side stitches, zh: 抽筋和岔气}
  cues: [cramp, calf + cramp, stitch, 抽筋, 小腿 + 抽筋, 岔气]
  text:
    en: >-
      Cramps come mostly to tired muscles, so stop and stretch the muscle gently until it lets go.
      For a side stitch, slow down and breathe out fully. Avoid large meals and sweet drinks in the
      two hours before a run.
    zh: "抽筋多因肌肉疲劳，应停下来轻柔拉伸，直到缓解。岔气时应放慢速度，充分呼气。跑前两小时内避免大量进食和甜饮料。"

blisters:
  title: {en: Blisters and black toenails, zh: 水泡和黑趾甲}
  cues: [blister, heel + blister, toenail, 水泡, 趾甲, 指甲]
  text:
    en: >-
      Blisters and black toenails come from rubbing, so wear socks that wick and shoes with room for
      the toes. Leave a small blister whole and cover it. Spreading redness or pus needs a doctor.
    zh: "水泡和黑趾甲来自摩擦，应穿排汗的袜子和脚趾有余量的鞋。小水泡不要挑破，盖好即可。如果红肿扩散或化脓，请就医。"

illness:
  title: {en: Running when ill, zh: 生病时跑步}
  cues: [a cold, flu, fever, sick, ill, covid, 感冒, 发烧, 生病, 流感]
  care: reduce
  text:
    en: >-
      With only a runny nose, a short easy run is usually harmless. Do not run with a fever, aching
      muscles or a deep cough. Wait until the fever has been gone for a few days, then start gently.
    zh: "如果只是流鼻涕，短距离轻松跑通常无妨。发烧、全身酸痛或咳嗽较重时不要跑步。退烧几天后再从低强度开始。"
