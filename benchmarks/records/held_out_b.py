"""A gas sterilizer's printout, with dot leaders, a bitmap plot, captions under the signatures, and a square seal."""

from PIL import Image, ImageDraw, ImageFont

from benchmarks.records.charts import axis_names
from benchmarks.records.handwork import pen_strokes
from benchmarks.records.layout import Layout
from benchmarks.records.sheet import LEFT, embedded, font_file

ZH = {
    "title": "环氧乙烷灭菌循环报告",
    "footer": "打印页 {}",
    "labels": ["设备", "灭菌批次号", "灭菌日期", "温度上下限", "灭菌温度", "暴露时间下限", "暴露时间", "相对湿度"],
    "degrees": "℃",
    "date": "%Y-%m-%d",
    "table": "残留量检测表",
    "rows": [["样品", "位置", "残留量 μg/g"], ["1", "门侧", "3.2"], ["2", "中部", "4.1"], ["3", "里侧", "3.8"]],
    "curve": "【温度趋势图】",
    "pie": "【温度分段统计】",
    "pressure": "【压力趋势图】",
    "mention": "【温度趋势图】 未打印，见电子记录",
    "statement": "循环状态：正常结束",
    "roles": ["操作人（签字）", "批准人（签字）"],
    "stamp": ["灭菌", "确认"],
    "regulation": "环氧乙烷灭菌放行要求",
    "on_page_2": "报告的第2页应有温度趋势图。",
    "clauses": [
        ("batch", "9.1.1", "报告应包含灭菌批次号。"),
        ("date", "9.1.2", "报告应包含灭菌日期。"),
        ("temperature", "9.2.1", "灭菌温度应保持在50℃到56℃之间。"),
        ("duration", "9.2.2", "暴露时间不应短于3小时。"),
        ("curve", "9.2.3", "报告中须有温度趋势图。"),
        ("statement", "9.2.4", "报告应显示“正常结束”。"),
        ("table", "9.3", "报告应附残留量检测表。"),
        ("operator", "9.4.1", "报告应由操作人签字。"),
        ("reviewer", "9.4.2", "放行前，报告应由批准人签字。"),
        ("stamp", "9.4.3", "报告应盖有印章。"),
    ],
}
EN = {
    "title": "EO STERILIZER CYCLE REPORT",
    "footer": "PRINTED PAGE {}",
    "labels": [
        *("UNIT", "BATCH ID", "CYCLE DATE", "TEMP LIMITS", "CHAMBER TEMPERATURE"),
        *("MINIMUM EXPOSURE", "EXPOSURE TIME", "HUMIDITY"),
    ],
    "degrees": " °C",
    "date": "%d-%b-%Y",
    "table": "RESIDUALS",
    "rows": [["SAMPLE", "PLACE", "EO, PPM"], ["1", "DOOR", "3.2"], ["2", "CENTER", "4.1"], ["3", "REAR", "3.8"]],
    "curve": "[TEMPERATURE TREND]",
    "pie": "[TEMPERATURE BY PHASE]",
    "pressure": "[PRESSURE TREND]",
    "mention": "[TEMPERATURE PLOT] NOT PRINTED, SEE ELECTRONIC RECORD",
    "statement": "STATUS: CYCLE COMPLETE",
    "roles": ["OPERATOR (SIGN)", "APPROVER (SIGN)"],
    "stamp": ["QA", "OK"],
    "regulation": "Release of loads sterilized by ethylene oxide",
    "on_page_2": "The second page of the report must contain a temperature plot.",
    "clauses": [
        ("batch", "2.1", "The report must give the batch ID."),
        ("date", "2.2", "The report must give the cycle date."),
        ("temperature", "2.3", "Chamber temperature must remain between 50 and 56 °C."),
        ("duration", "2.4", "The exposure time must be at least 3 hours."),
        ("curve", "2.5", "The report must contain a temperature plot."),
        ("statement", "2.6", 'The report must display the text "cycle complete".'),
        ("table", "3.1", "The report must include a table of residuals."),
        ("operator", "4.1", "The operator shall sign the report."),
        ("reviewer", "4.2", "Before release, the report must be signed by the approver."),
        ("stamp", "4.3", "The report must carry a seal."),
    ],
}


class B(Layout):
    cycle, words, size = (50, 56, 180), {"zh": ZH, "en": EN}, 11

    def font(self):
        return embedded("Chinese") if self.facts.language == "zh" else "Courier"

    def head(self):
        self.sheet.write(self.said["title"], 14, centred=True, after=4)
        self.sheet.write("=" * int(485 / self.sheet.width("=")), after=14)

    def details(self):
        facts, sheet, unit = self.facts, self.sheet, self.said["degrees"]
        values = ["EO-20", facts.batch("EO"), facts.date(self.said["date"]), f"50.0-56.0{unit}"]
        values += [f"{facts.temperature:.1f}{unit}", "180 min", f"{facts.duration} min", "55 %"]
        for label, value in zip(self.said["labels"], values, strict=True):
            sheet.text(275, sheet.y + self.size, value, self.size)
            sheet.write(f"{label} " + "." * int((205 - sheet.width(label)) / sheet.width(".")))
        sheet.y += 18
        sheet.holds("batch", "date", "temperature", "duration")

    def table(self):
        self.sheet.write(self.said["table"])
        self.sheet.table(self.said["rows"], (110, 140, 140), height=22, rules="rows")

    def chart(self):
        image, face = Image.new("RGB", (1000, 520), "white"), ImageFont.truetype(font_file("Chinese"), 24)
        draw, (x_name, y_name) = ImageDraw.Draw(image), axis_names(self.facts)
        if self.facts.chart == "pie":
            for start, end, level in ((0, 40, 90), (40, 320, 220), (320, 360, 160)):
                draw.pieslice((290, 40, 710, 460), start, end, (level,) * 3, "black", 2)
                draw.text((760, 120 + start / 2 + end / 4), f"{(end - start) / 3.6:.0f}%", "black", face)
        else:
            low = -40 if self.facts.chart == "pressure" else 0
            draw.rectangle((100, 50, 940, 430), outline="black", width=2)
            draw.text((100, 12), y_name, "black", face)
            draw.text((520, 495), x_name, "black", face, "mm")
            for step in range(5):
                draw.text((88, 430 - 95 * step), str(low + 20 * step), "black", face, "rm")
                draw.line((100, 430 - 95 * step, 112, 430 - 95 * step), "black", 2)
                draw.text((100 + 210 * step, 452), str(60 * step), "black", face, "mm")
            if self.facts.chart != "empty_axes":
                trace = self.facts.trace(self.rng)[::4]
                draw.line([(100 + 3.5 * x, 430 - 4.75 * (y - low)) for x, y in trace], "black", 3)
        self.sheet.write(self.caption)
        self.sheet.figure(image, 400)
        self.sheet.y += 12

    def closing(self):
        sheet = self.sheet
        if self.facts.has("statement"):
            sheet.write(self.said["statement"])
        y = sheet.y + 65
        for x, label, role in zip((LEFT, 245), self.said["roles"], ("operator", "reviewer"), strict=True):
            sheet.line([(x, y), (x + 155, y)])
            sheet.text(x, y + 15, label, self.size)
            if self.facts.has(role):
                pen_strokes(sheet, self.rng, x + 15, y - 35, 115, (30, 50, 150))
        if self.facts.has("stamp"):
            sheet.picture(self._square(), 450, y - 40, 72)
        sheet.holds("statement", "operator", "reviewer", "stamp")

    def _square(self):
        colour = (210, 50, 40)
        image = Image.new("RGBA", (260, 260), (*colour, 0))
        draw = ImageDraw.Draw(image)
        draw.rectangle((20, 20, 240, 240), outline=colour, width=10)
        for y, words in zip((82, 176), self.said["stamp"], strict=True):
            draw.text((130, y), words, colour, ImageFont.truetype(font_file("Chinese"), 86), "mm", stroke_width=1)
        return image.rotate(self.rng.uniform(-6, 6), Image.Resampling.BICUBIC)
