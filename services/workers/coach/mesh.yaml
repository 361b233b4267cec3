workers:
  data_agent: {module: "cardmesh.services.workers.coach.data_agent:worker"}
  health_agent: {module: "cardmesh.services.workers.coach.health_agent:worker"}
  knowledge_agent: {module: "cardmesh.services.workers.coach.knowledge_agent:worker"}
  coach_agent: {module: "cardmesh.services.workers.coach.coach_agent:worker"}

teams:
  coach:
    description: A running coach that reviews your runs, looks up pain and theory, and plans a week
    strategy: router
    otherwise: health_agent.screen  # A red flag is answered, whatever else the message says.
    strict: true  # A model's sentence that rests on no result is left out of the report.
    instructions: >-
      Any mention of pain, an injury or a symptom needs advise_on_pain, beside whatever else the
      request needs.
    title: {en: Your running coach, zh: 你的跑步教练}
    voice:
      en: A calm, encouraging running coach. Speak to the runner plainly, and never diagnose.
      zh: 一位沉稳、善于鼓励的跑步教练。直接对跑者说话，用语平实，不做诊断。
    greeting:
      en: I can review your runs, look up a pain or a training idea, and plan your next week.
      zh: 我可以分析你的跑步记录，查询伤痛和训练知识，并安排下周的训练。
    sections:
      - {id: runs, title: {en: Running, zh: 跑步数据}, workers: [data_agent]}
      - {id: health, title: {en: Pain and injury, zh: 伤痛}, workers: [health_agent]}
      - {id: theory, title: {en: Training theory, zh: 训练知识}, workers: [knowledge_agent]}
      - {id: plan, title: {en: Next week, zh: 下周计划}, workers: [coach_agent]}
    demo:
      - goal: my outer knee hurts; look at my last 30 days and tell me how to train next week
        input: {sample_runs: true}
