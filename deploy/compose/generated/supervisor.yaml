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
    description:
      en: Drafts the application dossier for a new crop variety.
      zh: 起草农作物新品种的申报材料。
    examples:
    - en: Draft the application dossier for the rapeseed variety 秦油2026
      zh: 为油菜品种秦油2026起草申报材料
    strategy: loop
    instructions: A dossier or an application needs the profile, the DUS verdict and the checklist,
      which can be called together. A request for one part needs only that part. For a variety's name
      alone, give its profile. For a question across varieties, or to learn their names, list them.
      A follow-up keeps the variety, or the parts, that it does not change.
    files:
      varieties:
        description:
          en: Trial records, with a row for each variety and its traits and DUS results
          zh: 品种试验记录，每个品种一行，含性状和 DUS 测试结果
        suffixes:
        - .csv
        - .tsv
        - .txt
        - .xlsx
        - .xls
        - .ods
        - .json
        - .jsonl
      rules:
        description:
          en: The office's rules, with the application form and the attachments that it asks for
          zh: 受理机关的申报规则，含申请表和所需附件
        suffixes:
        - .yaml
        - .yml
        - .json
    title:
      en: Variety application dossier
      zh: 品种申报材料
    voice:
      en: Plain. A dossier is the formal application itself, with marked blanks for what the records
        lack. Promise no outcome. If the records or rules are samples, say so once, in a few words.
      zh: 平实。申报材料是正式的申请文本，记录中没有的内容留空待补。不承诺申报结果。若记录或规则是示例，用一句话说明即可。
    greeting:
      en: 'Hello! Give a crop variety''s name and say what you need: its characteristics, its DUS
        verdict, the documents to submit, or the whole application dossier.'
      zh: 您好！请写明品种名称和需要的内容：特征特性、DUS 测试结论、申报材料清单，或整套申报材料。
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
