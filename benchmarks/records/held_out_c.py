"""A certificate without vertical rules, whose limits and units have columns, with a two-axis chart and a pale seal."""

from agent_reach.compliance.samples.ink import seal
from benchmarks.records.charts import WORDS, plotted
from benchmarks.records.handwork import written_name
from benchmarks.records.layout import Layout
from benchmarks.records.sheet import LEFT, embedded, font_file

ZH = {
    "title": "灭菌合格证明",
    "maker": "示例丁灭菌服务中心",
    "footer": "本证明涂改无效  {}",
    "identity": ["委托产品", "医用冲洗液", "批    号", "灭菌日期"],
    "lead": "本中心按已确认的工艺对上述产品进行了湿热灭菌，结果如下。",
    "date": "%Y 年 %m 月 %d 日",
    "cycle": [["参数", "下限", "上限", "结果", "单位"], "灭菌温度", "恒温时间", "冷却水温度", "℃"],
    "table": "附表  取样记录",
    "rows": [["取样点", "瓶数", "外观"], ["前部", "10", "澄明"], ["中部", "10", "澄明"], ["后部", "10", "澄明"]],
    "curve": "图 A  灭菌过程温度变化曲线",
    "pie": "图 A  温度阶段构成",
    "pressure": "图 A  灭菌过程压力变化曲线",
    "mention": "灭菌过程温度变化曲线由委托方自行下载，本证明不再附图。",
    "statement": "经检验，本批产品无菌检查符合规定。",
    "roles": ["编制：", "审核："],
    "stamp": ["示例丁灭菌服务中心", "业务专用章", "签发单位：示例丁灭菌服务中心"],
    "regulation": "委托灭菌证明文件验收规则",
    "on_page_2": "证明文件必须在第2页给出温度曲线。",
    "clauses": [
        ("batch", "第一条", "证明文件必须写明批号。"),
        ("date", "第二条", "证明文件必须写明灭菌日期。"),
        ("temperature", "第三条", "灭菌温度须在115～118℃范围内。"),
        ("duration", "第四条", "恒温时间不少于40分钟。"),
        ("curve", "第五条", "受托方应当在证明文件中提供温度曲线。"),
        ("table", "第六条", "证明文件应当含有取样记录表。"),
        ("statement", "第七条", "证明文件应当有“无菌检查”字样。"),
        ("operator", "第八条", "证明文件应当有编制人签名。"),
        ("reviewer", "第九条", "证明文件应当有审核人签名。"),
        ("stamp", "第十条", "证明文件必须加盖公章或业务专用章。"),
    ],
}
EN = {
    "title": "Certificate of Sterilisation",
    "maker": "Example Delta Sterile Services",
    "footer": "Void if altered ({})",
    "identity": ["Goods", "Irrigation solution", "Batch number", "Processing date"],
    "lead": "The goods above were treated by moist heat in a validated process, with these results.",
    "date": "%d %b %Y",
    "cycle": [
        ["Parameter", "Min", "Max", "Result", "Unit"],
        *("Sterilising temperature", "Hold time", "Cooling water temperature", "°C"),
    ],
    "table": "Schedule: sampling",
    "rows": [
        ["Point", "Bottles", "Appearance"],
        ["Front", "10", "Clear"],
        ["Middle", "10", "Clear"],
        ["Rear", "10", "Clear"],
    ],
    "curve": "Fig. A: Temperature during the cycle",
    "pie": "Fig. A: Make-up of the temperature phases",
    "pressure": "Fig. A: Pressure during the cycle",
    "mention": "The temperature graph can be downloaded by the customer and is not reproduced here.",
    "statement": "The batch complies with the sterility test.",
    "roles": ["Prepared by:", "Approved by:"],
    "stamp": ["EXAMPLE DELTA SERVICES", "CERTIFIED", "Issued by Example Delta Sterile Services"],
    "regulation": "Acceptance of certificates from contract sterilisers",
    "on_page_2": "The certificate must provide a temperature graph on page 2.",
    "clauses": [
        ("batch", "6.1", "Certificates must identify the batch number."),
        ("date", "6.2", "Certificates must specify the processing date."),
        ("temperature", "6.3", "The sterilising temperature must not be below 115 °C or above 118 °C."),
        ("duration", "6.4", "The hold time must be ≥ 40 min."),
        ("curve", "6.5", "The contractor shall provide a temperature graph in the certificate."),
        ("table", "6.6", "Certificates must have a sampling table."),
        ("statement", "6.7", 'Certificates must include the phrase "sterility test".'),
        ("operator", "6.8", "Certificates must be signed by the preparer."),
        ("reviewer", "6.9", "Certificates must have the approver's signature."),
        ("stamp", "6.10", "Certificates must bear the company seal."),
    ],
}


class C(Layout):
    cycle, words, size = (115, 118, 40), {"zh": ZH, "en": EN}, 11.5

    def font(self):
        return embedded("Chinese" if self.facts.language == "zh" else "STIXGeneral")

    def head(self):
        sheet = self.sheet
        sheet.line([(35, 35), (560, 35), (560, 788), (35, 788), (35, 35)], 1.4, (30, 70, 120))
        sheet.write(self.said["title"], 20, centred=True)
        sheet.write(self.said["maker"], 11, centred=True, after=24)

    def details(self):
        facts, sheet, (goods, name, batch, day) = self.facts, self.sheet, self.said["identity"]
        for label, value in ((goods, name), (batch, facts.batch("")), (day, facts.date(self.said["date"]))):
            sheet.text(175, sheet.y + self.size, value, self.size)
            sheet.write(label)
        sheet.y += 8
        sheet.write(self.said["lead"], after=14)
        header, heat, time, water, unit = self.said["cycle"]
        rows = [
            [heat, "115.0", "118.0", f"{facts.temperature:.1f}", unit],
            [time, "40", "-", str(facts.duration), "min"],
        ]
        sheet.table([header, *rows, [water, "10.0", "30.0", "18.5", unit]], (185, 75, 75, 85, 65), rules="three")
        sheet.holds("batch", "date", "temperature", "duration")

    def table(self):
        self.sheet.write(self.said["table"])
        self.sheet.table(self.said["rows"], (185, 150, 150), rules="rows", shade=(0.86, 0.91, 0.97))

    def chart(self):
        def plot(axes):
            xs, ys = zip(*self.facts.trace(self.rng)[::6], strict=True)
            axes.plot(xs, ys, "o-", color="darkorange", markersize=3)
            axes.grid(linestyle=":")
            if self.facts.chart == "curve":
                other = axes.twinx()
                other.plot(xs, [0.8 * (y - 24) for y in ys], "--", color="grey")
                other.set(ylabel=WORDS[self.facts.language]["pressure"], ylim=(0, 150))

        self.sheet.figure(plotted(self.facts, plot, size=(5.6, 3.2)), 370)
        self.sheet.write(self.caption, 10, centred=True, after=22)

    def closing(self):
        sheet, (ring, foot, issuer) = self.sheet, self.said["stamp"]
        if self.facts.has("statement"):
            sheet.write(self.said["statement"])
        for x, label, role in zip((LEFT, 300), self.said["roles"], ("operator", "reviewer"), strict=True):
            start = sheet.blank(x, sheet.y + 45, label)
            if self.facts.has(role):
                name = written_name(self.rng, self.facts.language, role, (20, 20, 25))
                sheet.picture(name, start + 8, sheet.y + 21, 96)
        sheet.text(320, sheet.y + 140, issuer, self.size)
        if self.facts.has("stamp"):
            mark = seal(
                ring, foot, font_file("Chinese"), (215, 40, 50) if self.facts.language == "zh" else (70, 60, 160)
            )
            mark.putalpha(mark.getchannel("A").point(lambda level: level * 3 // 4))
            sheet.picture(mark, 375, sheet.y + 80, 112)
        sheet.holds("statement", "operator", "reviewer", "stamp")
