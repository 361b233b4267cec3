workers:
  data_agent: {module: "cardmesh.services.workers.coach.data_agent:worker"}
  health_agent: {module: "cardmesh.services.workers.coach.health_agent:worker"}
  knowledge_agent: {module: "cardmesh.services.workers.coach.knowledge_agent:worker"}
  coach_agent: {module: "cardmesh.services.workers.coach.coach_agent:worker"}

teams:
  coach:
    description:
      en: A running coach that reviews your runs, looks up pain and theory, and plans a week
      zh: 跑步教练：回顾跑步记录，解答伤痛和训练理论问题，并安排一周训练。
    examples:
      - en: How did I run last week?
        zh: 我上周跑得怎么样？
      - en: My outer knee hurts; tell me how to train next week
        zh: 我膝盖外侧疼，告诉我下周怎么练
    strategy: router
    otherwise: health_agent.screen  # A red flag is answered, whatever else the message says.
    instructions: >-
      Any mention of pain, an injury or a symptom needs advise_on_pain, beside whatever else the
      request needs. A follow-up keeps the input of the question before it, except what it changes.
    files:
      activities:
        description:
          en: Your activities, as a Garmin or Strava export, a table of your own, or recordings
          zh: 你的运动记录：佳明或 Strava 导出文件、自己的表格，或手表记录的文件
        suffixes: [.csv, .tsv, .xlsx, .gpx, .tcx, .fit, .gz]
      documents:
        description:
          en: Your own notes on training or injuries, to answer from
          zh: 你自己的训练或伤病资料，用于回答问题
        suffixes: [.md, .markdown, .txt, .rst]
    title: {en: Your running coach, zh: 你的跑步教练}
    voice:
      en: >-
        One calm, encouraging running coach, who speaks plainly and never diagnoses. Weigh the
        results against each other: pain outranks the plan, and the plan outranks ambition. Where
        the library is silent, give sound general advice. If a file was refused, or its columns or
        unit were guessed, say so in a few words.
      zh: "一位沉稳、善于鼓励的跑步教练，用语平实，不做诊断。综合权衡各项结果：伤痛优先于计划，计划优先于目标。\
        资料库没有的内容，可给出稳妥的一般性建议。如果有文件未能读取，或列和单位是推测的，请简短说明。"
    greeting:
      en: I can answer questions on your runs, look up a pain or a training idea, and plan your next week.
      zh: 我可以分析你的跑步记录，查询伤痛和训练知识，并安排下周的训练。
    sections:
      - {id: runs, title: {en: Your activities, zh: 运动记录}, workers: [data_agent]}
      - {id: health, title: {en: Pain and injury, zh: 伤痛}, workers: [health_agent]}
      - {id: theory, title: {en: Training theory, zh: 训练知识}, workers: [knowledge_agent]}
      - {id: plan, title: {en: Next week, zh: 下周计划}, workers: [coach_agent]}
    demo:
      - goal: 上个月我最长的一次跑了多远？
        input: {sample_runs: true}
      - goal: my outer knee hurts; look at my last 30 days and tell me how to train next week
        input: {sample_runs: true}
