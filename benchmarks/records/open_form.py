"""A form in ruled tables, with a matplotlib picture, scrawled signatures and a round seal."""

from agent_reach.compliance.samples.ink import seal, signature
from benchmarks.records.charts import plotted
from benchmarks.records.layout import Layout
from benchmarks.records.sheet import embedded, font_file

ZH = {
    "maker": "示例甲医疗器械有限公司",
    "title": "灭菌批生产记录",
    "footer": "第 {} 页",
    "fields": ["产品名称", "一次性使用手术衣", "灭菌批号", "灭菌日期", "设备编号"],
    "date": "%Y年%m月%d日",
    "parameters": [["项目", "标准要求", "实测值"], ["灭菌温度", "121～124℃"], ["灭菌时间", "≥30min"], ["灭菌压力"]],
    "degrees": "℃",
    "table": "装载清单",
    "rows": [["序号", "物品名称", "数量"], ["1", "手术衣（大号）", "120"], ["2", "手术衣（中号）", "180"]],
    "curve": "图1 灭菌温度曲线图",
    "pie": "图1 各温度阶段占比",
    "pressure": "图1 灭菌压力曲线图",
    "mention": "温度曲线图见附件。",
    "statement": "生物指示剂培养结果为阴性。",
    "roles": ["操作人", "复核人"],
    "stamp": ["质量部（盖章）", "示例甲医疗器械有限公司", "质检专用章"],
    "regulation": "无菌医疗器械灭菌记录管理规定",
    "on_page_2": "灭菌记录第2页必须包含温度曲线图。",
    "clauses": [
        ("batch", "第四十一条", "灭菌记录应当载明灭菌批号。"),
        ("date", "第四十二条", "灭菌记录应当填写灭菌日期。"),
        ("temperature", "第四十三条", "灭菌温度应当控制在121℃～124℃。"),
        ("duration", "第四十四条", "灭菌时间不得少于30分钟。"),
        ("table", "第四十五条", "灭菌记录应当附有装载清单表格。"),
        ("statement", "第四十六条", "记录中应当包含“生物指示剂”字样。"),
        ("curve", "第四十七条", "灭菌记录必须包含温度曲线图。"),
        ("operator", "第四十八条", "灭菌记录应当由操作人签名。"),
        ("reviewer", "第四十九条", "灭菌记录须经复核人签字确认。"),
        ("stamp", "第五十条", "灭菌记录应当加盖质量部印章。"),
    ],
}
EN = {
    "maker": "Example Alpha Medical Ltd",
    "title": "Sterilization Batch Record",
    "footer": "Page {}",
    "fields": ["Product", "Surgical gowns", "Batch No.", "Sterilization date", "Equipment ID"],
    "date": "%Y-%m-%d",
    "parameters": [
        ["Parameter", "Specification", "Actual"],
        ["Sterilization temperature", "121 - 124 °C"],
        ["Exposure time", "min. 30 min"],
        ["Chamber pressure"],
    ],
    "degrees": " °C",
    "table": "Load list",
    "rows": [["No.", "Item", "Quantity"], ["1", "Gown, large", "120"], ["2", "Gown, medium", "180"]],
    "curve": "Figure 1. Temperature curve",
    "pie": "Figure 1. Share of each temperature phase",
    "pressure": "Figure 1. Pressure curve",
    "mention": "Temperature curve: see attachment.",
    "statement": "The biological indicator showed no growth.",
    "roles": ["Operator", "Reviewer"],
    "stamp": ["QA stamp", "EXAMPLE ALPHA MEDICAL", "QA"],
    "regulation": "Requirements for sterilization records",
    "on_page_2": "A temperature curve must appear on page 2 of the record.",
    "clauses": [
        ("batch", "7.1", "The record shall state the batch number."),
        ("date", "7.2", "The date of sterilization shall be recorded."),
        ("temperature", "7.3", "The sterilization temperature shall be between 121 °C and 124 °C."),
        ("duration", "7.4", "The exposure time shall be not less than 30 minutes."),
        ("table", "7.5", "The record shall include a load list table."),
        ("statement", "7.6", 'The record shall contain the words "biological indicator".'),
        ("curve", "7.7", "The sterilization record must include a temperature curve."),
        ("operator", "7.8", "The record shall be signed by the operator."),
        ("reviewer", "7.9", "The reviewer's signature is required."),
        ("stamp", "7.10", "The record shall bear the QA stamp."),
    ],
}


class Form(Layout):
    cycle, words = (121, 124, 30), {"zh": ZH, "en": EN}

    def font(self):
        return embedded("Chinese") if self.facts.language == "zh" else "Helvetica"

    def head(self):
        self.sheet.write(self.said["maker"], 11, centred=True)
        self.sheet.write(self.said["title"], 17, centred=True, after=22)

    def details(self):
        facts, (product, name, batch, day, equipment) = self.facts, self.said["fields"]
        rows = [[product, name, batch, facts.batch("MJ")], [day, facts.date(self.said["date"]), equipment, "SQ-02"]]
        self.sheet.table(rows, (110, 140, 100, 135), height=30)
        header, heat, time, pressure = self.said["parameters"]
        rows = [header, [*heat, f"{facts.temperature:.1f}{self.said['degrees']}"], [*time, f"{facts.duration} min"]]
        self.sheet.table([*rows, [*pressure, "110±10 kPa", "112 kPa"]], (175, 160, 150), centred=True)
        self.sheet.holds("batch", "date", "temperature", "duration")

    def table(self):
        self.sheet.write(self.said["table"], 12)
        self.sheet.table(self.said["rows"], (70, 285, 130), centred=True)

    def chart(self):
        xs, ys = zip(*self.facts.trace(self.rng), strict=True)
        self.sheet.figure(plotted(self.facts, lambda axes: axes.plot(xs, ys)), 430)
        self.sheet.write(self.caption, centred=True, after=24)

    def closing(self):
        sheet, (label, ring, foot) = self.sheet, self.said["stamp"]
        if self.facts.has("statement"):
            sheet.write(self.said["statement"], after=20)
        xs, ys = sheet.table([[self.said["roles"][0], "", self.said["roles"][1], ""]], (90, 152, 90, 153), height=46)
        for x, role in ((xs[1], "operator"), (xs[3], "reviewer")):
            if self.facts.has(role):
                sheet.picture(signature(self.rng), x + 20, ys[0] + 6, 100)
        sheet.text(360, sheet.y + 55, label)
        if self.facts.has("stamp"):
            sheet.picture(seal(ring, foot, font_file("Chinese")), 405, sheet.y + 5, 105)
        sheet.holds("statement", "operator", "reviewer", "stamp")
