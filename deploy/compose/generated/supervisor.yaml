database: ${CARDMESH_DATABASE_URL}
supervisor:
  advertise: dns:///supervisor:7400
  require_keys: ${CARDMESH_REQUIRE_KEYS:-true}
reporter:
  address: dns:///reporter:7402
workers:
  field_investigator:
    address: dns:///field-investigator:7401
  dus_examiner:
    address: dns:///dus-examiner:7401
  checklist_clerk:
    address: dns:///checklist-clerk:7401
teams:
  variety:
    description: Drafts the application dossier for a new crop variety.
    strategy: loop
    instructions: A dossier or an application needs all three workers, each once. A request for one
      part needs only that part's worker. For a variety's name alone, give its profile.
    title:
      en: Variety application dossier
      zh: 品种申报材料
    voice:
      en: Formal and plain, as in an application to a registration office. Promise no outcome.
      zh: 正式、平实的申报材料文体，不承诺申报结果。
    greeting:
      en: 'Give a crop variety''s name and say what you need: its characteristics, its DUS verdict,
        the documents to submit, or the whole application dossier.'
      zh: 请写明品种名称和需要的内容：特征特性、DUS 测试结论、申报材料清单，或整套申报材料。
    sections:
    - id: characteristics
      title:
        en: Characteristics
        zh: 品种特征特性
      workers:
      - field_investigator
    - id: dus
      title:
        en: DUS verdict
        zh: DUS 测试结论
      workers:
      - dus_examiner
    - id: documents
      title:
        en: Documents and cultivation
        zh: 申报材料与栽培要点
      workers:
      - checklist_clerk
    demo:
    - Draft the application dossier for the rapeseed variety 秦油2026
