"""The wording of the final layouts. A bar parts the items of a list."""

ELEMENTS = "batch date temperature duration table curve statement operator reviewer stamp"


def _words(clause, date, caption, kinds, lists, sentences, clauses):
    said = dict(zip(("head", "labels", "roles", "stamp", "columns"), (one.split("|") for one in lists), strict=False))
    table, rows, statement, mention, on_page_2 = sentences
    said |= {"table": table, "rows": [row.split(",") for row in rows.split("|")], "statement": statement}
    said |= {
        "mention": mention,
        "on_page_2": on_page_2,
        "date": date,
        "footer": "- {} -",
        "regulation": said["head"][0],
    }
    said |= dict(zip(("curve", "pie", "pressure"), map(caption.format, kinds.split("|")), strict=True))
    pairs = zip(ELEMENTS.split(), clauses.split("|"), strict=True)
    return said | {"clauses": [(element, clause.format(at), text) for at, (element, text) in enumerate(pairs, 1)]}


WORDS = {"G": {}, "H": {}, "J": {}}
WORDS["G"]["zh"] = _words(
    "3.{}",
    "%Y.%m.%d",
    "{}",
    "舱内温度曲线|阶段占比|舱内压力曲线",
    [
        "示例庚骨科器械厂|蒸汽灭菌流转卡",
        "炉次批号|处理日期|暴露温度|暴露时间",
        "灭菌员|审核员",
        "品管部|检讫",
        "序号|项目|实测|备注",
    ],
    [
        "器械包明细表",
        "名称,件数,层位|骨钉包,12,上|接骨板包,8,下",
        "判定：可转无菌库。",
        "舱内温度曲线另存于设备科。",
        "舱内温度曲线应位于第2页。",
    ],
    "流转卡须填写炉次批号。|"
    "处理日期不得空缺。|"
    "暴露温度应控制在134～137℃。|"
    "暴露时间至少为5分钟。|"
    "须列出器械包明细表。|"
    "每炉均须附上舱内温度曲线。|"
    "判定栏须注明“可转无菌库”。|"
    "灭菌员应签字确认。|"
    "流转卡应由审核员签字。|"
    "流转卡须盖品管部印章。",
)
WORDS["G"]["en"] = _words(
    "3.{}",
    "%d %b %Y",
    "{}",
    "Vessel temperature graph|Phase shares|Vessel pressure graph",
    [
        "Example Eta Orthopaedics|Steam cycle traveller",
        "Load lot number|Run date|Exposure temperature|Exposure time",
        "Technician|Verifier",
        "QC DEPT|INSPECTED",
        "Ref|Field|Actual|Remarks",
    ],
    [
        "Pack contents",
        "Pack,Count,Shelf|Screws,12,Top|Plates,8,Bottom",
        "Outcome: fit for sterile stores.",
        "Engineering keeps the vessel temperature graph.",
        "The vessel temperature graph shall appear on page 2.",
    ],
    "The traveller shall quote the load lot number.|"
    "The run date shall not be left blank.|"
    "Exposure temperature shall be kept between 134 and 137 °C.|"
    "Exposure time shall be 5 minutes or longer.|"
    "Pack contents shall be listed in a table.|"
    "A vessel temperature graph shall accompany every load.|"
    'The outcome shall state "fit for sterile stores".|'
    "The technician shall sign the traveller.|"
    "The traveller shall be countersigned by the verifier.|"
    "QC shall stamp the traveller.",
)
WORDS["H"]["zh"] = _words(
    "8.{}",
    "%Y年%m月%d日",
    "附图 {}",
    "釜温变化曲线|各工段用时|釜压变化曲线",
    [
        "示例辛营养制品公司|杀菌釜运行报告",
        "生产批号：|生产日期：|恒温温度：|恒温时长：",
        "当班操作工：|质检主管：",
        "质检科|专用章",
    ],
    [
        "封口抽检表",
        "样品,位置,结果|1号袋,前篮,无渗漏|2号袋,后篮,无渗漏",
        "经核查，本釜杀菌合格。",
        "釜温变化曲线待打印后补附。",
        "报告第2页须有釜温变化曲线。",
    ],
    "报告应载明生产批号。|"
    "报告应载明生产日期。|"
    "恒温温度不低于115℃且不高于118℃。|"
    "恒温时长不得短于35分钟。|"
    "报告应含封口抽检表。|"
    "报告应提供釜温变化曲线。|"
    "报告应有“本釜杀菌合格”的结论。|"
    "报告由当班操作工签名。|"
    "质检主管审阅后应签名。|"
    "报告应加盖质检科专用章。",
)
WORDS["H"]["en"] = _words(
    "8.{}",
    "%B %d, %Y",
    "Exhibit A. {}",
    "Retort temperature profile|Time by stage|Retort pressure profile",
    [
        "Example Theta Nutrition|Retort Run Report",
        "Production lot:|Production date:|Cook temperature:|Cook time:",
        "Retort operator:|QA supervisor:",
        "THETA|QA",
    ],
    [
        "Seal checks",
        "Sample,Basket,Finding|Pouch 1,Front,No leak|Pouch 2,Rear,No leak",
        "On review, the scheduled process was met.",
        "The retort temperature profile will be printed later.",
        "A plot of the retort temperature profile is required on page 2.",
    ],
    "Reports must identify the production lot.|"
    "Reports must give the production date.|"
    "Cook temperature must be at least 115 °C and at most 118 °C.|"
    "Cook time must not be shorter than 35 minutes.|"
    "A table of seal checks is required.|"
    "A plot of the retort temperature profile is required.|"
    'Reports must carry the words "scheduled process was met".|'
    "The retort operator's signature is required.|"
    "The QA supervisor must review and sign the report.|"
    "The QA seal must be affixed.",
)
WORDS["J"]["zh"] = _words(
    "2.4.{}",
    "%Y/%m/%d",
    "{}",
    "温度-时间曲线|时间分配|压力-时间曲线",
    [
        "示例壬制药|水浴灭菌岗位记录",
        "产品批号|操作日期|保温温度|保温时间",
        "记录人（签字）|QA监控员（签字）",
        "质量保证部|已审核",
    ],
    [
        "物料平衡表",
        "项目,瓶数,去向|进柜,2400,灭菌|出柜,2398,灯检",
        "清场情况：清场合格。",
        "温度-时间曲线见电子档案。",
        "温度-时间曲线须打印在第2页。",
    ],
    "岗位记录必须写明产品批号。|"
    "必须记录操作日期。|"
    "保温温度应为126℃～129℃。|"
    "保温时间应≥15 min。|"
    "必须附物料平衡表。|"
    "岗位记录中必须有温度-时间曲线。|"
    "必须注明“清场合格”。|"
    "记录人必须签字。|"
    "必须经QA监控员签字。|"
    "必须盖有质量保证部的章。",
)
WORDS["J"]["en"] = _words(
    "2.4.{}",
    "%Y/%m/%d",
    "{}",
    "Temperature vs time|Time allocation|Pressure vs time",
    [
        "Example Iota Pharma|Water cascade log",
        "Batch No.|Operation date|Dwell temperature|Dwell time",
        "Recorder (signature)|QA monitor (signature)",
        "IOTA QA|REVIEWED",
    ],
    [
        "Reconciliation",
        "Item,Bottles,Sent to|Loaded,2400,Sterilizer|Unloaded,2398,Inspection",
        "Area status: line clearance complete.",
        "See the archive for the temperature vs time chart.",
        "The temperature vs time chart shall be printed on page 2.",
    ],
    "The batch number shall be logged.|"
    "The log shall show the operation date.|"
    "Dwell temperature shall be 126 °C to 129 °C.|"
    "Dwell time shall be a minimum of 15 min.|"
    "The log shall contain a reconciliation table.|"
    "The log shall include a temperature vs time chart.|"
    'The log shall confirm "line clearance complete".|'
    "The log shall be signed by the recorder.|"
    "The QA monitor shall sign off the log.|"
    "A QA stamp shall be applied to the log.",
)
