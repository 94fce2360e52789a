"""Lines of a label, a colon and a value, with a vector chart, tablet signatures and a blue box stamp."""

from benchmarks.records.charts import line_plot
from benchmarks.records.handwork import box_stamp, pen_strokes
from benchmarks.records.layout import Layout
from benchmarks.records.sheet import LEFT, embedded

ZH = {
    "title": "高压蒸汽灭菌运行记录",
    "footer": "— {} —",
    "lines": [
        "产品名称：骨科手术器械包",
        "生产批号：{batch}",
        "灭菌日期：{date}",
        "灭菌柜号：3号柜",
        "灭菌温度：{temperature:.1f}℃（规定：134℃～137℃）",
        "保温时间：{duration}分钟（规定：不少于18分钟）",
        "环境湿度：48%",
    ],
    "date": "%Y-%m-%d",
    "table": "表1 器械清点表",
    "rows": [["器械", "应有", "实有"], ["持针器", "6", "6"], ["止血钳", "12", "12"], ["骨膜剥离器", "4", "4"]],
    "curve": "温度-时间曲线",
    "pie": "温度曲线图",
    "pressure": "压力-时间曲线",
    "mention": "本批温度曲线已由记录仪打印，另行存档。",
    "statement": "结论：本批产品准予放行。",
    "roles": ["操作员签字：", "审核人签字："],
    "stamp": ["盖章处：", "质量管理部", "检验合格"],
    "regulation": "器械灭菌作业规范",
    "on_page_2": "温度曲线应位于记录的第2页。",
    "clauses": [
        ("batch", "5.1", "每份记录均应注明生产批号。"),
        ("date", "5.2", "灭菌日期不得空缺。"),
        ("temperature", "5.3", "灭菌温度应不低于134℃且不高于137℃。"),
        ("duration", "5.4", "保温时间应≥18 min。"),
        ("table", "5.5", "记录应包含器械清点表。"),
        ("curve", "6.1", "每批应附温度曲线。"),
        ("statement", "6.2", "记录应写明“准予放行”。"),
        ("operator", "6.3", "操作员应在记录上签字。"),
        ("reviewer", "6.4", "记录应有审核人签字。"),
        ("stamp", "6.5", "记录须盖章。"),
    ],
}
EN = {
    "title": "AUTOCLAVE RUN LOG",
    "footer": "- {} -",
    "lines": [
        "Product: Orthopaedic instrument set",
        "Lot number: {batch}",
        "Sterilisation date: {date}",
        "Autoclave: No. 3",
        "Sterilisation temperature: {temperature:.1f} °C (limits: 134 °C to 137 °C)",
        "Holding time: {duration} minutes (required: at least 18 minutes)",
        "Room humidity: 48%",
    ],
    "date": "%d %B %Y",
    "table": "Table 1. Instrument count",
    "rows": [["Instrument", "Listed", "Found"], ["Needle holder", "6", "6"], ["Clamp", "12", "12"], ["Rasp", "4", "4"]],
    "curve": "Chamber temperature against time",
    "pie": "Temperature chart",
    "pressure": "Chamber pressure against time",
    "mention": "The temperature chart was printed by the recorder and is filed separately.",
    "statement": "Conclusion: this lot is approved for release.",
    "roles": ["Operator signature:", "Supervisor signature:"],
    "stamp": ["Stamp:", "QUALITY DEPT", "ACCEPTED"],
    "regulation": "Standard operating procedure: autoclave records",
    "on_page_2": "Page 2 shall show a temperature chart.",
    "clauses": [
        ("batch", "4.1.1", "Every log must show the lot number."),
        ("date", "4.1.2", "The sterilisation date must not be left blank."),
        ("temperature", "4.2.1", "The sterilisation temperature must be at least 134 °C and at most 137 °C."),
        ("duration", "4.2.2", "Holding time must be 18 minutes or longer."),
        ("table", "4.3", "The log must contain an instrument count table."),
        ("curve", "4.4", "A temperature chart shall be included for each run."),
        ("statement", "4.5", 'The log must carry the statement "approved for release".'),
        ("operator", "4.6.1", "The operator must sign the log."),
        ("reviewer", "4.6.2", "The log must bear the signature of the supervisor."),
        ("stamp", "4.7", "The log must be stamped."),
    ],
}


class Lines(Layout):
    cycle, words, size = (134, 137, 18), {"zh": ZH, "en": EN}, 12

    def font(self):
        return embedded("Chinese") if self.facts.language == "zh" else "Times-Roman"

    def head(self):
        self.sheet.write(self.said["title"], 16)
        self.sheet.rule(1.2)

    def details(self):
        given = {**vars(self.facts), "batch": self.facts.batch("L"), "date": self.facts.date(self.said["date"])}
        for line in self.said["lines"]:
            self.sheet.write(line.format(**given), after=13)
        self.sheet.y += 15
        self.sheet.holds("batch", "date", "temperature", "duration")

    def table(self):
        self.sheet.write(self.said["table"], centred=True)
        self.sheet.table(self.said["rows"], (225, 130, 130), rules="three")

    def chart(self):
        self.sheet.write(self.caption, centred=True, after=4)
        line_plot(self.sheet, self.facts, self.rng)

    def closing(self):
        sheet = self.sheet
        if self.facts.has("statement"):
            sheet.write(self.said["statement"])
        for label, role in zip(self.said["roles"], ("operator", "reviewer"), strict=True):
            sheet.y += 46
            start = sheet.blank(LEFT, sheet.y, label, end=320)
            if self.facts.has(role):
                pen_strokes(sheet, self.rng, start + 15, sheet.y - 24, 95)
        start = sheet.blank(LEFT, sheet.y + 70, self.said["stamp"][0])
        if self.facts.has("stamp"):
            sheet.picture(box_stamp(self.rng, self.said["stamp"][1:], (35, 60, 170)), start + 10, sheet.y + 32, 125)
        sheet.holds("statement", "operator", "reviewer", "stamp")
