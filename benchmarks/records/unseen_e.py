"""Numbered work steps with an entry for each, a picture of the control screen, and a banded round stamp."""

from benchmarks.records.charts import plotted
from benchmarks.records.layout import Layout
from benchmarks.records.sheet import LEFT, embedded
from benchmarks.records.unseen_marks import autograph, rubber_stamp

ZH = {
    "title": "批记录：终端灭菌",
    "maker": "示例己光学有限公司 | 软性接触镜",
    "footer": "BPR-310 第3版 · {}/2",
    "identity": ["灭菌批号：", "作业日期：", "灭菌器：", "AC-7"],
    "date": "%Y-%m-%d",
    "steps": [
        ["步骤", "操作要求", "记录项", "记录值"],
        ["1", "按装载图摆放托盘", "托盘数"],
        ["2", "关门，启动P3程序", "程序号"],
        ["3", "升温至122～125℃", "灭菌段温度"],
        ["4", "维持20 min以上", "维持时间"],
        ["5", "冷却至45℃以下开门", "开门温度"],
    ],
    "degrees": " ℃",
    "table": "化学指示卡判读表",
    "rows": [
        ["卡号", "放置点", "颜色", "判读"],
        ["01", "左上", "黑", "符合"],
        ["02", "中心", "黑", "符合"],
        ["03", "右下", "黑", "符合"],
    ],
    "curve": "控制屏截图：腔室温度趋势曲线",
    "pie": "控制屏截图：腔室温度阶段统计",
    "pressure": "控制屏截图：腔室压力趋势曲线",
    "mention": "腔室温度趋势曲线已导出至服务器，文件名 AC7-P3.pdf。",
    "statement": "批次处置：同意转入包装工序。",
    "roles": ["执行人", "质量负责人", "签名：", "质量部门用章"],
    "stamp": [(98, "示例己", 50), (200, "质量部", 72), (302, "03", 54)],
    "regulation": "接触镜终端灭菌批记录管理制度",
    "on_page_2": "批记录第二页应附腔室温度趋势曲线。",
    "clauses": [
        ("batch", "4.1", "批记录应标注灭菌批号。"),
        ("date", "4.2", "作业日期应如实记录，不得漏填。"),
        ("temperature", "5.1", "灭菌段温度的允许范围为122℃至125℃。"),
        ("duration", "5.2", "维持时间应大于或等于20 min。"),
        ("table", "5.3", "批记录中应设化学指示卡判读表。"),
        ("curve", "5.4", "批记录应附腔室温度趋势曲线。"),
        ("statement", "6.1", "批次处置意见应写明“同意转入包装工序”。"),
        ("operator", "6.2", "执行人完成全部步骤后须签名。"),
        ("reviewer", "6.3", "批记录须有质量负责人的签名。"),
        ("stamp", "6.4", "批记录经质量部盖章后方可生效。"),
    ],
}
EN = {
    "title": "Batch record: terminal sterilization",
    "maker": "Example Zeta Optics | Soft contact lenses",
    "footer": "BPR-310 issue 3 · {}/2",
    "identity": ["Batch code:", "Date processed:", "Sterilizer:", "AC-7"],
    "date": "%d-%m-%Y",
    "steps": [
        ["Step", "Instruction", "Item", "Entry"],
        ["1", "Stack trays as in the loading plan", "Trays"],
        ["2", "Close the door and start P3", "Program"],
        ["3", "Heat to 122-125 °C", "Plateau temperature"],
        ["4", "Maintain for 20 min or more", "Plateau time"],
        ["5", "Cool below 45 °C, then open", "Opening temperature"],
    ],
    "degrees": "°C",
    "table": "Chemical indicator results",
    "rows": [
        ["Strip", "Position", "Color", "Reading"],
        ["01", "Upper left", "Black", "Conforms"],
        ["02", "Center", "Black", "Conforms"],
        ["03", "Lower right", "Black", "Conforms"],
    ],
    "curve": "Screen capture: chamber temperature trend",
    "pie": "Screen capture: chamber temperature phases",
    "pressure": "Screen capture: chamber pressure trend",
    "mention": "The chamber temperature trend chart was exported to the server as AC7-P3.pdf.",
    "statement": "Disposition: cleared for packaging.",
    "roles": ["Process operator", "Quality manager", "Signed:", "For use by Quality"],
    "stamp": [(98, "ZETA", 50), (200, "QUALITY", 66), (302, "03", 54)],
    "regulation": "Batch record policy for the terminal sterilization of lenses",
    "on_page_2": "Page two of the batch record must show the chamber temperature trend chart.",
    "clauses": [
        ("batch", "10.1", "Each record must be marked with the batch code."),
        ("date", "10.2", "The date processed must be entered."),
        ("temperature", "11.1", "The plateau temperature must fall within 122–125 °C."),
        ("duration", "11.2", "The plateau time must be equal to or greater than 20 min."),
        ("table", "11.3", "Chemical indicator results must be given in a table."),
        ("curve", "11.4", "A trend chart of chamber temperature must form part of the batch record."),
        ("statement", "12.1", 'The disposition must read "cleared for packaging".'),
        ("operator", "12.2", "The process operator must sign once all steps are complete."),
        ("reviewer", "12.3", "The batch record requires the signature of the quality manager."),
        ("stamp", "12.4", "The batch record is valid only if it bears the Quality stamp."),
    ],
}


class E(Layout):
    cycle, words, size = (122, 125, 20), {"zh": ZH, "en": EN}, 10

    def font(self):
        return embedded("Chinese" if self.facts.language == "zh" else "DejaVuSans")

    def head(self):
        sheet = self.sheet
        sheet.line([(45, 60), (45, 97)], 5, (0, 120, 140))
        sheet.write(self.said["title"], 17)
        sheet.write(self.said["maker"], 9.5, after=26)

    def details(self):
        facts, sheet, (batch, day, unit, name) = self.facts, self.sheet, self.said["identity"]
        for x, label, value in (
            (LEFT, batch, facts.batch("CL-")),
            (235, day, facts.date(self.said["date"])),
            (440, unit, name),
        ):
            sheet.blank(x, sheet.y + 10, label, value)
        sheet.y += 28
        (header, *steps), degrees = self.said["steps"], self.said["degrees"]
        entries = ["48", "P3", f"{facts.temperature:.1f}{degrees}", f"{facts.duration} min", f"41.0{degrees}"]
        rows = [[*step, entry] for step, entry in zip(steps, entries, strict=True)]
        sheet.table([header, *rows], (42, 213, 135, 95), height=29, shade=(0.82, 0.93, 0.94))
        sheet.holds("batch", "date", "temperature", "duration")

    def table(self):
        self.sheet.write(self.said["table"], 12)
        self.sheet.table(self.said["rows"], (70, 165, 125, 125), height=23, shade=(0.82, 0.93, 0.94))

    def chart(self):
        def plot(axes):
            axes.plot(*zip(*self.facts.trace(self.rng), strict=True), color="yellow", linewidth=1.8)
            axes.grid(color="0.3")

        self.sheet.write(self.caption, 12)
        self.sheet.figure(plotted(self.facts, plot, theme="dark_background", size=(6, 3)), 440)
        self.sheet.y += 18

    def closing(self):
        sheet, (*people, signed, office) = self.sheet, self.said["roles"]
        if self.facts.has("statement"):
            sheet.write(self.said["statement"], 11, after=18)
        xs, (top, _) = sheet.table([["", "", ""]], (180, 180, 125), height=112)
        for x, label in zip(xs, (*people, office), strict=False):
            sheet.text(x + 8, top + 18, label, self.size)
        for x, role in zip(xs, ("operator", "reviewer"), strict=False):
            start = sheet.blank(x + 8, top + 66, signed, end=x + 172)
            if self.facts.has(role):
                sheet.picture(autograph(self.rng, self.facts.language, (30, 65, 180), 5, 0.4), start, top + 36, 116)
        if self.facts.has("stamp"):
            sheet.picture(rubber_stamp(self.rng, "banded", self.said["stamp"], (200, 45, 60)), xs[2] + 22, top + 25, 82)
        sheet.holds("statement", "operator", "reviewer", "stamp")
