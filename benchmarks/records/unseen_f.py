"""A release memo whose readings stand in sentences, with a stepped logger plot and a six-sided stamp."""

from benchmarks.records.charts import plotted
from benchmarks.records.layout import Layout
from benchmarks.records.sheet import LEFT, RIGHT, embedded
from benchmarks.records.unseen_marks import autograph, rubber_stamp

ZH = {
    "maker": "示例庚内镜器械股份有限公司",
    "title": "低温蒸汽甲醛灭菌放行单",
    "footer": "质量管理中心制  （{}）",
    "identity": ["送达部门：", "成品仓库", "产品名称：", "内镜活检钳", "产品批号：", "灭菌日期："],
    "date": "%Y/%m/%d",
    "lead": "运行情况",
    "lines": [
        "本批产品共320套，在2号灭菌器内按已确认的程序处理。",
        "（1）作用温度为{temperature:.1f}℃，规定为80±2℃。",
        "（2）作用时间为{duration}分钟，规定不少于25分钟。",
        "（3）解析阶段换气20次，历时45分钟。",
    ],
    "table": "耗材使用明细",
    "rows": [
        ["耗材", "规格", "用量"],
        ["甲醛溶液", "2%", "1袋"],
        ["纸塑袋", "150×400", "320只"],
        ["指示胶带", "19 mm", "2卷"],
    ],
    "curve": "附图：无线记录器温度曲线",
    "pie": "附图：无线记录器温度分布",
    "pressure": "附图：无线记录器压力曲线",
    "mention": "无线记录器温度曲线将在数据读出后另行报送。",
    "statement": "经检测，甲醛残留符合要求，请办理入库。",
    "roles": ["经办人：", "放行人："],
    "stamp": [(155, "示例庚质管", 44), (230, "放行章", 70)],
    "regulation": "低温灭菌产品入库审查办法",
    "on_page_2": "放行单的温度曲线须列于第2页。",
    "clauses": [
        ("batch", "第三十一条", "放行单应当列明产品批号。"),
        ("date", "第三十二条", "放行单上应有灭菌日期。"),
        ("temperature", "第三十三条", "作用温度应当符合80℃±2℃的要求。"),
        ("duration", "第三十四条", "作用时间最短为25分钟。"),
        ("table", "第三十五条", "放行单应当以表格形式列出耗材使用明细。"),
        ("curve", "第三十六条", "放行单应当附上记录器测得的温度曲线。"),
        ("statement", "第三十七条", "放行单应当声明“甲醛残留符合要求”。"),
        ("operator", "第三十八条", "经办人应当在放行单上签字。"),
        ("reviewer", "第三十九条", "放行单未经放行人签字的，产品不得入库。"),
        ("stamp", "第四十条", "放行单应当盖放行章。"),
    ],
}
EN = {
    "maker": "Example Eta Endoscopy plc",
    "title": "Release Note: Steam and Formaldehyde Process",
    "footer": "Issued by the Quality Centre ({})",
    "identity": ["To:", "Finished goods store", "Device:", "Biopsy forceps", "Lot no.:", "Sterilisation date:"],
    "date": "%d %B %Y",
    "lead": "Summary of the run",
    "lines": [
        "This lot of 320 sets was processed in steriliser 2, using the validated programme.",
        "(a) The process temperature was {temperature:.1f} °C, against a specification of 80 ± 2 °C.",
        "(b) The contact time was {duration} minutes, against a minimum of 25 minutes.",
        "(c) Desorption took 45 minutes, with 20 air changes.",
    ],
    "table": "Consumables used",
    "rows": [
        ["Consumable", "Type", "Amount"],
        ["Formaldehyde solution", "2%", "1 bag"],
        ["Peel pouch", "150 x 400", "320"],
        ["Indicator tape", "19 mm", "2 rolls"],
    ],
    "curve": "Exhibit 1 - Data logger temperature graph",
    "pie": "Exhibit 1 - Data logger temperature breakdown",
    "pressure": "Exhibit 1 - Data logger pressure graph",
    "mention": "The data logger temperature graph will be sent on once the logger has been read.",
    "statement": "Testing found residues within limits. Please book the lot into stock.",
    "roles": ["Originator:", "Releasing officer:"],
    "stamp": [(155, "ETA QUALITY", 38), (222, "RELEASE", 60)],
    "regulation": "Conditions for accepting sterilised goods into stock",
    "on_page_2": "The temperature graph is required on the second page of the note.",
    "clauses": [
        ("batch", "3.2.1", "The release note shall quote the lot number."),
        ("date", "3.2.2", "The sterilisation date shall appear on the note."),
        ("temperature", "3.3.1", "The process temperature shall be maintained at 80 °C ± 2 °C."),
        ("duration", "3.3.2", "A contact time of at least 25 minutes is required."),
        ("table", "3.3.3", "The note shall list the consumables used in a table."),
        ("curve", "3.3.4", "The note shall reproduce the temperature graph from the data logger."),
        ("statement", "3.4.1", 'The note shall declare "residues within limits".'),
        ("operator", "3.4.2", "The originator shall sign the note."),
        ("reviewer", "3.4.3", "Goods shall not be accepted unless the releasing officer has signed the note."),
        ("stamp", "3.4.4", "The note shall be endorsed with the release stamp."),
    ],
}


class F(Layout):
    cycle, words, size = (78, 82, 25), {"zh": ZH, "en": EN}, 12

    def font(self):
        return embedded("Chinese") if self.facts.language == "zh" else "Times-Roman"

    def head(self):
        sheet = self.sheet
        sheet.write(self.said["maker"], 19, centred=True)
        for drop, width in ((0, 2), (4, 0.6)):
            sheet.line([(LEFT, sheet.y + drop), (RIGHT, sheet.y + drop)], width, (190, 30, 30))
        sheet.y += 16
        sheet.write(self.said["title"], 14, centred=True, after=20)

    def details(self):
        facts, sheet, (to, store, device, name, batch, day) = self.facts, self.sheet, self.said["identity"]
        for label, value in (
            (to, store),
            (device, name),
            (batch, facts.batch("NJ")),
            (day, facts.date(self.said["date"])),
        ):
            sheet.blank(LEFT, sheet.y + 12, label, value)
            sheet.y += 22
        sheet.y += 14
        sheet.write(self.said["lead"], 13)
        for line in self.said["lines"]:
            sheet.write(line.format(**vars(facts)))
        sheet.y += 16
        sheet.holds("batch", "date", "temperature", "duration")

    def table(self):
        self.sheet.write(self.said["table"], 13)
        self.sheet.table(self.said["rows"], (195, 145, 145), height=25, rules="rows", centred=True)

    def chart(self):
        def plot(axes):
            xs, ys = zip(*self.facts.trace(self.rng)[::2], strict=True)
            axes.step(xs, ys, color="indigo", linewidth=1.4)
            axes.fill_between(xs, ys, step="pre", color="indigo", alpha=0.1)

        self.sheet.figure(plotted(self.facts, plot, theme="bmh", size=(6, 3.1)), 410)
        self.sheet.write(self.caption, 10.5, centred=True, after=22)

    def closing(self):
        sheet = self.sheet
        if self.facts.has("statement"):
            sheet.write(self.said["statement"])
        for label, role in zip(self.said["roles"], ("operator", "reviewer"), strict=True):
            sheet.y += 50
            start = sheet.blank(395 - sheet.width(label), sheet.y, label)
            if self.facts.has(role):
                sheet.picture(autograph(self.rng, self.facts.language, (25, 25, 25), 8, 0.1), start, sheet.y - 27, 120)
        if self.facts.has("stamp"):
            colour = (205, 40, 35) if self.facts.language == "zh" else (25, 115, 70)
            sheet.picture(rubber_stamp(self.rng, "hexagon", self.said["stamp"], colour), 170, sheet.y - 75, 112)
        sheet.holds("statement", "operator", "reviewer", "stamp")
