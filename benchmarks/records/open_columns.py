"""Two columns of underlined blanks, with a recorder's strip, written names and a red box stamp."""

from benchmarks.records.charts import recorder_strip
from benchmarks.records.handwork import box_stamp, written_name
from benchmarks.records.layout import Layout
from benchmarks.records.sheet import LEFT, RIGHT, embedded

ZH = {
    "title": "示例乙生物材料公司  灭菌工序流转卡",
    "footer": "表单 F-22  第{}页/共2页",
    "labels": ["品名", "批号", "灭菌日期", "班次", "设定温度", "实际温度", "规定时间", "实际灭菌时间"],
    "values": ["医用棉垫", "白班", "℃"],
    "date": "%Y/%m/%d",
    "table": "包装检查表",
    "rows": [
        ["检查项目", "抽样数", "不合格数"],
        ["封口完整", "20", "0"],
        ["标签清晰", "20", "0"],
        ["无湿包", "20", "0"],
    ],
    "curve": "记录仪曲线（1号通道）",
    "pie": "温度区间分布",
    "mention": "灭菌温度曲线图：（待补）",
    "statement": "本批灭菌过程无偏差。",
    "roles": ["操作者", "QA审核"],
    "stamp": ["质量保证部", "已审核"],
    "regulation": "灭菌工序检查细则",
    "on_page_2": "流转卡应在第二页附温度曲线图。",
    "clauses": [
        ("batch", "第八条", "流转卡必须填写批号。"),
        ("date", "第九条", "应记录灭菌日期。"),
        ("temperature", "第十条", "实际温度应为126±2℃。"),
        ("duration", "第十一条", "实际灭菌时间至少为15分钟。"),
        ("curve", "第十二条", "流转卡应当附有灭菌过程的温度曲线图。"),
        ("table", "第十三条", "流转卡应当包括包装检查表。"),
        ("statement", "第十四条", "流转卡应注明“无偏差”。"),
        ("operator", "第十五条", "流转卡必须有操作者签名。"),
        ("reviewer", "第十六条", "流转卡必须有QA审核签名。"),
        ("stamp", "第十七条", "流转卡应加盖印章。"),
    ],
}
EN = {
    "title": "Example Beta Biomaterials: Sterilization Traveler",
    "footer": "Form F-22, sheet {} of 2",
    "labels": [
        "Item",
        "Batch #",
        "Cycle date",
        "Shift",
        "Set temperature",
        "Actual temperature",
        "Set time",
        "Dwell time",
    ],
    "values": ["Cotton pads", "Day", " °C"],
    "date": "%b %d, %Y",
    "table": "Packaging inspection",
    "rows": [["Check", "Sampled", "Rejected"], ["Seam", "20", "0"], ["Label", "20", "0"], ["Dryness", "20", "0"]],
    "curve": "Recorder trace, channel 1",
    "pie": "Distribution of temperature bands",
    "mention": "Temperature graph: (to follow)",
    "statement": "There were no deviations in this cycle.",
    "roles": ["Performed by", "Verified by"],
    "stamp": ["QA UNIT", "REVIEWED"],
    "regulation": "Checklist for sterilization travelers",
    "on_page_2": "The traveler shall include a graph of temperature on page 2.",
    "clauses": [
        ("batch", "3.1", "A batch number shall be entered on the traveler."),
        ("date", "3.2", "The traveler shall record the cycle date."),
        ("temperature", "3.3", "The actual temperature shall be 126 ± 2 °C."),
        ("duration", "3.4", "The dwell time shall be a minimum of 15 min."),
        ("curve", "3.5", "The traveler shall include a graph of temperature over time."),
        ("table", "3.6", "A packaging inspection table shall be provided."),
        ("statement", "3.7", 'The traveler shall state "no deviations".'),
        ("operator", "3.8", 'The "Performed by" line shall be signed.'),
        ("reviewer", "3.9", 'A signature is required under "Verified by".'),
        ("stamp", "3.10", "An official stamp shall be applied to the traveler."),
    ],
}


class Columns(Layout):
    cycle, words, size = (124, 128, 15), {"zh": ZH, "en": EN}, 10
    _COLUMNS = ((LEFT, 280), (310, RIGHT))

    def font(self):
        return embedded("Chinese" if self.facts.language == "zh" else "DejaVuSans")

    def head(self):
        self.sheet.write(self.said["title"], 14, centred=True, after=26)

    def details(self):
        facts, sheet, (item, shift, unit) = self.facts, self.sheet, self.said["values"]
        values = [item, facts.batch("B-"), facts.date(self.said["date"]), shift, f"126{unit}"]
        values += [f"{facts.temperature:.1f}{unit}", "15 min", f"{facts.duration} min"]
        for number, (label, value) in enumerate(zip(self.said["labels"], values, strict=True)):
            x, end = self._COLUMNS[number % 2]
            sheet.blank(x, sheet.y + 15 + 32 * (number // 2), label, value, end)
        sheet.y += 150
        sheet.holds("batch", "date", "temperature", "duration")

    def table(self):
        self.sheet.write(self.said["table"], 11)
        self.sheet.table(self.said["rows"], (225, 130, 130), height=22, shade=(0.85, 0.9, 0.95))

    def chart(self):
        self.sheet.write(self.caption, 11)
        recorder_strip(self.sheet, self.facts, self.rng)

    def closing(self):
        sheet = self.sheet
        if self.facts.has("statement"):
            sheet.write(self.said["statement"])
        for (x, end), label, role in zip(self._COLUMNS, self.said["roles"], ("operator", "reviewer"), strict=True):
            start = sheet.blank(x, sheet.y + 50, label, end=end)
            if self.facts.has(role):
                sheet.picture(written_name(self.rng, self.facts.language, role), start + 18, sheet.y + 27, 84)
        if self.facts.has("stamp"):
            sheet.picture(box_stamp(self.rng, self.said["stamp"], (200, 40, 45)), 400, sheet.y + 85, 115)
        sheet.holds("statement", "operator", "reviewer", "stamp")
