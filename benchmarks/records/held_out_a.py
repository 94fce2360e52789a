"""Tables whose labels are a header row, with three probes on a shaded chart, and an oval stamp."""

from PIL import Image, ImageDraw, ImageFont

from agent_reach.compliance.samples.ink import signature
from benchmarks.records.charts import plotted
from benchmarks.records.layout import Layout
from benchmarks.records.sheet import embedded, font_file

ZH = {
    "maker": "示例丙医用耗材厂",
    "title": "产品灭菌过程记录单",
    "footer": "JL-SC-018  页码 {}/2",
    "identity": ["产品", "产品批号", "数量", "灭菌日期"],
    "product": ["医用绷带", "3600卷"],
    "date": "%Y.%m.%d",
    "cycle": ["", "灭菌温度(℃)", "灭菌时间(min)", "干燥时间(min)"],
    "cycle_rows": ["工艺规定", "实际记录"],
    "table": "探头校准表",
    "rows": [["探头", "位置", "偏差"], ["T1", "上层", "+0.1"], ["T2", "中层", "-0.1"], ["T3", "排水口", "0.0"]],
    "curve": "灭菌柜温度记录曲线",
    "pie": "各温度段用时比例",
    "pressure": "灭菌柜压力记录曲线",
    "mention": "备注：温度曲线图详见附页二。",
    "statement": "B-D试验：通过",
    "roles": ["岗位", "灭菌员", "质检员"],
    "signed": "签名",
    "stamp": ["示例丙医用耗材厂", "放行专用章"],
    "regulation": "医用耗材灭菌过程控制办法\n\n第三章 记录",
    "on_page_2": "温度曲线图应当置于记录单第2页。",
    "clauses": [
        ("batch", "第二十一条", "企业应当在记录单中如实填写产品批号。"),
        ("date", "第二十二条", "记录单应当标明灭菌日期。"),
        ("temperature", "第二十三条", "灭菌温度不得低于132℃，且不得超过135℃。"),
        ("duration", "第二十四条", "灭菌时间应当达到10分钟以上。"),
        ("table", "第二十五条", "记录单中应当列有探头校准表。"),
        ("curve", "第二十六条", "每一灭菌批均应当保留温度曲线图。"),
        ("statement", "第二十七条", "记录单应当载有“B-D试验”的内容。"),
        ("operator", "第二十八条", "灭菌员应当在记录单上签名。"),
        ("reviewer", "第二十九条", "记录单应当经质检员签名。"),
        ("stamp", "第三十条", "记录单应当加盖放行专用章。"),
    ],
}
EN = {
    "maker": "Example Gamma Disposables Inc.",
    "title": "Sterilization Process Sheet",
    "footer": "PR-018, p. {}/2",
    "identity": ["Product", "Lot No.", "Quantity", "Date sterilized"],
    "product": ["Bandages", "3600 rolls"],
    "date": "%m/%d/%Y",
    "cycle": ["", "Temperature (°C)", "Exposure time (min)", "Drying time (min)"],
    "cycle_rows": ["Specified", "Recorded"],
    "table": "Probe calibration",
    "rows": [["Probe", "Location", "Offset"], ["T1", "Top", "+0.1"], ["T2", "Middle", "-0.1"], ["T3", "Drain", "0.0"]],
    "curve": "Chamber temperature profile",
    "pie": "Time spent in each temperature band",
    "pressure": "Chamber pressure profile",
    "mention": "Remarks: refer to Annex 2 for the temperature curve.",
    "statement": "Bowie-Dick test: passed",
    "roles": ["Role", "Technician", "QC inspector"],
    "signed": "Signature",
    "stamp": ["EXAMPLE GAMMA", "RELEASED"],
    "regulation": "Control of sterilization processes\n\n8 Records",
    "on_page_2": "The temperature curve shall be presented on page 2.",
    "clauses": [
        ("batch", "8.1", "The manufacturer shall record the lot number."),
        ("date", "8.2", "Each sheet shall indicate the date sterilized."),
        ("temperature", "8.3", "The temperature shall be within the range 132 °C to 135 °C."),
        ("duration", "8.4", "Exposure time shall be no less than 10 minutes."),
        ("table", "8.5", "The sheet shall contain a probe calibration table."),
        ("curve", "8.6", "Records of each load shall contain a temperature curve."),
        ("statement", "8.7", 'The sheet shall mention the "Bowie-Dick test".'),
        ("operator", "8.8", "The sheet shall carry the technician's signature."),
        ("reviewer", "8.9", "The sheet shall be signed by the QC inspector."),
        ("stamp", "8.10", "A stamp shall be affixed to the sheet."),
    ],
}


class A(Layout):
    cycle, words, size = (132, 135, 10), {"zh": ZH, "en": EN}, 10

    def font(self):
        return embedded("Chinese" if self.facts.language == "zh" else "DejaVuSerif")

    def head(self):
        self.sheet.write(self.said["maker"], 9, after=4)
        self.sheet.rule()
        self.sheet.write(self.said["title"], 16, centred=True, after=20)

    def details(self):
        facts, said, look = self.facts, self.said, {"centred": True, "shade": (0.88, 0.88, 0.88)}
        values = [said["product"][0], facts.batch("C"), said["product"][1], facts.date(said["date"])]
        self.sheet.table([said["identity"], values], (120, 125, 110, 130), **look)
        wanted, actual = said["cycle_rows"]
        rows = [[wanted, "132-135", "≥10", "≥8"], [actual, f"{facts.temperature:.1f}", str(facts.duration), "12"]]
        self.sheet.table([said["cycle"], *rows], (95, 130, 135, 125), **look)
        self.sheet.holds("batch", "date", "temperature", "duration")

    def table(self):
        self.sheet.write(self.said["table"], 11)
        self.sheet.table(self.said["rows"], (120, 235, 130), height=22, centred=True, shade=(0.88, 0.88, 0.88))

    def chart(self):
        def plot(axes):
            xs, ys = zip(*self.facts.trace(self.rng), strict=True)
            for lag in range(3):
                axes.plot([x + 0.9 * lag for x in xs], ys, label=f"#{lag + 1}")
            axes.legend()

        self.sheet.figure(plotted(self.facts, plot, self.caption, "ggplot", (7, 3.6)), 460)
        self.sheet.y += 14

    def closing(self):
        sheet = self.sheet
        if self.facts.has("statement"):
            sheet.write(self.said["statement"], after=16)
        xs, ys = sheet.table(
            [self.said["roles"], [self.said["signed"], "", ""]], (95, 195, 195), height=40, centred=True
        )
        for x, role in zip(xs[1:], ("operator", "reviewer"), strict=False):
            if self.facts.has(role):
                sheet.picture(signature(self.rng, (25, 25, 30)).rotate(4), x + 45, ys[1] + 3, 100)
        if self.facts.has("stamp"):
            sheet.picture(self._oval(), 90, sheet.y + 10, 135)
        sheet.holds("statement", "operator", "reviewer", "stamp")

    def _oval(self):
        colour = (190, 45, 75)
        image = Image.new("RGBA", (450, 300), (*colour, 0))
        draw = ImageDraw.Draw(image)
        draw.ellipse((10, 20, 440, 280), outline=colour, width=8)
        for y, words, size in zip((115, 185), self.said["stamp"], (38, 52), strict=True):
            draw.text((225, y), words, colour, ImageFont.truetype(font_file("Chinese"), size), "mm")
        return image.rotate(self.rng.uniform(-12, 12), Image.Resampling.BICUBIC)
