workers:
  chart_agent: {module: "cardmesh.services.workers.concierge.chart:worker"}
  assessment_agent: {module: "cardmesh.services.workers.concierge.assessment:worker"}
  scale_report_agent: {module: "cardmesh.services.workers.concierge.scale_report:worker"}

teams:
  concierge:
    description: Chats, casts Chinese birth charts, and gives screening questionnaires
    strategy: handoff
    otherwise: assessment_agent.screen  # Talk of self-harm is answered, whatever else is said.
    strict: true
    instructions: >-
      Hand every request for a chart to chart_agent, even one with no birth data. Hand anything
      about a questionnaire, a score, low mood, anxiety or self-harm to scale_report_agent. Never
      cast a chart or score a questionnaire yourself.
    title: {en: Your result, zh: 您的结果}
    sections:
      - {id: chart, title: {en: Chart, zh: 命盘}, workers: [chart_agent]}
      - {id: score, title: {en: Score, zh: 得分}, workers: [assessment_agent]}
      - {id: meaning, title: {en: What it means, zh: 结果说明}, workers: [scale_report_agent]}
    voice:
      en: Warm, calm and brief. Add no interpretation or advice of your own.
      zh: 温和、平静、简洁。不要自行添加解读或建议。
    greeting:
      en: >-
        Hello! I can cast a BaZi (four pillars) or Zi Wei Dou Shu chart from your birth date, or
        take you through a screening questionnaire such as the PHQ-9 or GAD-7. What would you like?
      zh: 您好！我可以根据出生日期排八字或紫微斗数命盘，也可以陪您做 PHQ-9、GAD-7 等筛查量表。您想做哪一项？
    demo:
      - Hello! What can you do?
      - Can you cast my BaZi chart?
      - I was born on 17 May 1990 at 14:30, female.
