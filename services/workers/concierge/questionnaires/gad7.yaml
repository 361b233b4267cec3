name: GAD-7
title: {en: (anxiety screen), zh: （焦虑筛查）}
aliases: [广泛性焦虑量表, 广泛性焦虑障碍量表]
topics: [anxiety, anxious, worry, worried, worrying, 焦虑, 紧张]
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
  - en: Feeling nervous, anxious, or on edge
    zh: 感觉紧张、焦虑或急切
  - en: Not being able to stop or control worrying
    zh: 不能停止或控制担忧
  - en: Worrying too much about different things
    zh: 对各种各样的事情担忧过多
  - en: Trouble relaxing
    zh: 很难放松下来
  - en: Being so restless that it is hard to sit still
    zh: 由于不安而无法静坐
  - en: Becoming easily annoyed or irritable
    zh: 变得容易烦恼或急躁
  - en: Feeling afraid as if something awful might happen
    zh: 感到害怕，好像将有可怕的事情发生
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
  - up_to: 21
    name: {en: severe, zh: 重度}
    advice:
      en: Please see a doctor as soon as you can. Treatment helps, and you need not wait.
      zh: 请尽快就医。治疗是有效的，不必独自硬撑。
positive_from: 10
credit:
  en: The GAD-7 is by Spitzer, Williams, Kroenke and colleagues, and is free to reproduce.
  zh: GAD-7 由 Spitzer、Williams、Kroenke 及其同事编制，可免费使用。此处的中文由模型翻译，并非经过验证的中文版。
