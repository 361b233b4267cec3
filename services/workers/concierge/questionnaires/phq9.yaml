name: PHQ-9
title: {en: (depression screen), zh: （抑郁筛查）}
aliases: [Patient Health Questionnaire, 患者健康问卷, 病人健康问卷]
topics: [depression, depressed, depressive, low mood, feeling down, 抑郁, 低落]
instruction:
  en: Over the last 2 weeks, how often have you been bothered by the following problems?
  zh: 在过去两周里，以下问题多久困扰您一次？
options:
  - value: 0
    text: {en: Not at all, zh: 完全不会}
    aliases: [never, 完全没有, 从来没有, 从不]
  - value: 1
    text: {en: Several days, zh: 好几天}
    aliases: [a few days, 有几天, 几天]
  - value: 2
    text: {en: More than half the days, zh: 一半以上的天数}
    aliases: [more than half of the days, more than half, 一半以上, 超过一半]
  - value: 3
    text: {en: Nearly every day, zh: 几乎每天}
    aliases: [almost every day, every day, everyday, 每天]
items:
  - en: Little interest or pleasure in doing things
    zh: 做事时提不起劲或没有兴趣
  - en: Feeling down, depressed, or hopeless
    zh: 感到心情低落、沮丧或绝望
  - en: Trouble falling or staying asleep, or sleeping too much
    zh: 入睡困难、睡不安稳或睡眠过多
  - en: Feeling tired or having little energy
    zh: 感觉疲倦或没有活力
  - en: Poor appetite or overeating
    zh: 食欲不振或吃太多
  - en: >-
      Feeling bad about yourself - or that you are a failure or have let yourself or your family
      down
    zh: 觉得自己很糟，或觉得自己很失败，或让自己或家人失望
  - en: Trouble concentrating on things, such as reading the newspaper or watching television
    zh: 难以集中注意力，例如读报纸或看电视时
  - en: >-
      Moving or speaking so slowly that other people could have noticed? Or the opposite - being so
      fidgety or restless that you have been moving around a lot more than usual
    zh: 动作或说话慢到别人可以察觉；或正好相反，烦躁或坐立不安，动来动去远多于平常
  - en: Thoughts that you would be better off dead or of hurting yourself in some way
    zh: 有不如死掉或用某种方式伤害自己的念头
bands:
  - up_to: 4
    name: {en: minimal, zh: 无或极轻微}
    advice:
      en: The score calls for no action. If something still troubles you, talk to a doctor.
      zh: 这个分数不需要特别处理。如果仍有困扰，可以咨询医生。
  - up_to: 9
    name: {en: mild, zh: 轻度}
    advice:
      en: Take it again in a few weeks, and see a doctor if things stay the same or get worse.
      zh: 建议过几周再测一次；如果没有好转或有所加重，请咨询医生。
  - up_to: 14
    name: {en: moderate, zh: 中度}
    advice:
      en: A score like this is worth a proper assessment. Please see a doctor or a counsellor.
      zh: 这个分数值得做进一步评估，建议咨询医生或心理咨询师。
  - up_to: 19
    name: {en: moderately severe, zh: 中重度}
    advice:
      en: Please see a doctor soon for an assessment, and to talk about treatment.
      zh: 建议尽早就医评估，并与医生讨论治疗。
  - up_to: 27
    name: {en: severe, zh: 重度}
    advice:
      en: Please see a doctor as soon as you can. Treatment helps, and you need not wait.
      zh: 请尽快就医。治疗是有效的，不必独自硬撑。
positive_from: 10
alerts:
  - item: 9
    message:
      en: >-
        If you have had thoughts of death or of hurting yourself, please get help now: tell someone
        you trust, and contact a doctor or a crisis line (988 in the US and Canada, 116 123 in the
        UK and Ireland, 12356 in mainland China). If you might act on them, call your local
        emergency number.
      zh: >-
        如果您有过轻生或伤害自己的念头，请现在就寻求帮助：告诉一位您信任的人，并联系医生或心理援助热线（中国大陆 12356）。如果您觉得自己可能付诸行动，请立即拨打 120 或当地急救电话。
    words:
      [suicide, suicidal, kill myself, killing myself, hurt myself, hurting myself, self-harm,
       harm myself, harming myself, self-harming, cut myself, cutting myself, hang myself,
       end my life, ending my life, end my own life, take my life, take my own life,
       taking my own life, end it all, ending it all, want to die, wanted to die, wanting to die,
       wanna die, rather die, want to be dead, better off dead, better off without me,
       wish I was dead, wish I were dead, wish I could die, don't want to live, not want to live,
       don't want to be alive, not want to be alive, no reason to live, nothing to live for,
       not worth living, no point in living, no point living,
       自杀, 自殺, 轻生, 輕生, 自残, 自殘, 不想活, 不想再活, 想死, 想去死, 寻死, 一死了之, 不如死,
       死了算了, 活不下去, 活着没意思, 活着没有意义, 结束生命, 结束自己的生命, 结束我的生命, 割腕,
       想跳楼, 伤害自己, 傷害自己]
    if_unanswered:
      en: >-
        A total does not show single answers. If you have had thoughts of death or of hurting
        yourself, contact a doctor or a crisis line now, whatever the score.
      zh: 总分看不出单题的回答。如果您有过轻生或伤害自己的念头，无论分数高低，请立即联系医生或心理援助热线。
credit:
  en: The PHQ-9 is by Spitzer, Williams, Kroenke and colleagues, and is free to reproduce.
  zh: PHQ-9 由 Spitzer、Williams、Kroenke 及其同事编制，可免费使用。此处的中文由模型翻译，并非经过验证的中文版。
