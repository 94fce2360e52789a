"""A controlled document for a dry heat oven, with labels in the corners of boxes, and a triangular stamp."""

from benchmarks.records.charts import pie
from benchmarks.records.layout import Layout
from benchmarks.records.sheet import RIGHT, embedded
from benchmarks.records.unseen_marks import autograph, rubber_stamp

ZH = {
    "head": ["示例戊玻璃器械厂", "干热灭菌岗位记录", "文件编号 QR-7.5-06", "版次 B/2"],
    "footer": "保存期限：五年    共2页 第{}页",
    "sections": ["产品信息", "过程数据", "签署"],
    "identity": [
        "品名规格",
        "玻璃注射器 20mL",
        "生产批号",
        "灭菌日期",
        "烘箱编号",
        "入箱数量",
        "960支",
        "生产车间",
        "二车间",
    ],
    "date": "%Y年%m月%d日",
    "cycle": ["入箱温度", "保温温度", "保温时长", "出箱温度"],
    "units": ("℃", "分钟"),
    "limits": "工艺要求：160℃～170℃，保温120分钟以上。",
    "table": "物料平衡表",
    "rows": [["物料", "领用", "完好", "破损"], ["外套", "960", "957", "3"], ["芯杆", "960", "959", "1"]],
    "curve": "箱内温度曲线",
    "pie": "箱内温度分段用时",
    "pressure": "箱内压力曲线",
    "axes": ["t/min", "温度/℃", "压力/kPa"],
    "mention": "箱内温度曲线保存在设备科，需要时可调阅。",
    "statement": "生产结束后已按规程清场，清场合格。",
    "signing": [["职责", "姓名", "本人签名"], ["烘箱操作工", "张三"], ["车间主任", "李四"]],
    "stamp": [(190, "QC", 70), (280, "检验章", 58)],
    "regulation": "干热灭菌岗位记录审核规程\n\n第二章 审核要点",
    "on_page_2": "箱内温度曲线应打印在岗位记录第2页上。",
    "clauses": [
        ("batch", "第五条", "岗位记录上的生产批号应填写完整。"),
        ("date", "第六条", "岗位记录须记载灭菌日期。"),
        ("temperature", "第七条", "保温温度应介于160℃与170℃之间。"),
        ("duration", "第八条", "每箱产品的保温时长不得低于120分钟。"),
        ("curve", "第九条", "岗位记录应随附箱内温度曲线，以便追溯。"),
        ("table", "第十条", "每批均须填写物料平衡表。"),
        ("statement", "第十一条", "岗位记录中应有“清场合格”的结论。"),
        ("operator", "第十二条", "灭菌结束后，烘箱操作工应亲笔签名。"),
        ("reviewer", "第十三条", "岗位记录由车间主任审核并签名。"),
        ("stamp", "第十四条", "岗位记录归档前应加盖检验章。"),
    ],
}
EN = {
    "head": ["Example Epsilon Glass", "Dry Heat Oven Record", "Doc. QR-7.5-06", "Revision B/2"],
    "footer": "Retain for five years    Page {} of 2",
    "sections": ["Product details", "Process data", "Sign-off"],
    "identity": [
        *("Description", "Glass syringe, 20 mL", "Production lot", "Date of run"),
        *("Oven", "Units loaded", "960", "Workshop", "No. 2"),
    ],
    "date": "%d.%m.%Y",
    "cycle": ["Loading temperature", "Soak temperature", "Soak time", "Unloading temperature"],
    "units": (" °C", " minutes"),
    "limits": "Process requirement: 160 °C to 170 °C, for 120 minutes or more.",
    "table": "Material reconciliation",
    "rows": [["Part", "Issued", "Intact", "Broken"], ["Barrel", "960", "957", "3"], ["Plunger", "960", "959", "1"]],
    "curve": "Oven temperature curve",
    "pie": "Oven temperature bands",
    "pressure": "Oven pressure curve",
    "axes": ["t / min", "Temp. / °C", "Pressure / kPa"],
    "mention": "The oven temperature curve is held by Engineering and is available on request.",
    "statement": "The area was cleaned after the run. Line clearance completed.",
    "signing": [["Function", "Print name", "Signature"], ["Oven operator", "J. Doe"], ["Production manager", "R. Roe"]],
    "stamp": [(190, "QC", 70), (285, "INSPECTED", 44)],
    "regulation": "Review of dry heat oven records\n\n5 Points to check",
    "on_page_2": "The oven temperature curve shall be printed on page 2 of the record.",
    "clauses": [
        ("batch", "5.1", "The production lot shall be filled in on every record."),
        ("date", "5.2", "The date of run shall be documented."),
        ("temperature", "5.3", "The soak temperature shall lie between 160 °C and 170 °C."),
        ("duration", "5.4", "For each load, the soak time shall not be shorter than 120 minutes."),
        ("curve", "5.5", "For traceability, the record shall include the oven temperature curve."),
        ("table", "5.6", "A material reconciliation table shall be completed for each lot."),
        ("statement", "5.7", 'The record shall confirm "line clearance completed".'),
        ("operator", "5.8", "At the end of the run, the oven operator shall sign the record."),
        ("reviewer", "5.9", "The record shall be reviewed and signed by the production manager."),
        ("stamp", "5.10", "The QC stamp shall be applied before the record is filed."),
    ],
}


class D(Layout):
    cycle, words = (160, 170, 120), {"zh": ZH, "en": EN}

    def font(self):
        return embedded("Chinese") if self.facts.language == "zh" else "Helvetica"

    def head(self):
        sheet, (maker, title, number, revision) = self.sheet, self.said["head"]
        sheet.table([["", "", ""]], (130, 235, 120), height=48)
        sheet.line([(420, 84), (RIGHT, 84)])
        sheet.text(120, 88, maker, 10, centred=True)
        sheet.text(302, 90, title, 16, centred=True)
        sheet.text(426, 76, number, 9)
        sheet.text(426, 100, revision, 9)

    def _section(self, name):
        self.sheet.table([[name]], (485,), height=20, rules="rows", shade=(0.9, 0.89, 0.82))
        self.sheet.y -= 12

    def _boxes(self, pairs):
        top = self.sheet.y
        xs, _ = self.sheet.table([[""] * len(pairs)], [485 / len(pairs)] * len(pairs), height=42)
        for x, (label, value) in zip(xs, pairs, strict=False):
            self.sheet.text(x + 5, top + 13, label, 9)
            self.sheet.text(x + 12, top + 33, value, 12)
        self.sheet.y = top + 42

    def details(self):
        facts, said, (degrees, minutes) = self.facts, self.said, self.said["units"]
        item, name, batch, day, oven, count, units, shop, which = said["identity"]
        self._section(said["sections"][0])
        self._boxes([(item, name), (batch, facts.batch("GR")), (day, facts.date(said["date"]))])
        self._boxes([(oven, "DH-04"), (count, units), (shop, which)])
        self.sheet.y += 18
        self._section(said["sections"][1])
        values = [f"24.0{degrees}", f"{facts.temperature:.1f}{degrees}", f"{facts.duration}{minutes}", f"38.5{degrees}"]
        self._boxes(list(zip(said["cycle"], values, strict=True)))
        self.sheet.y += 8
        self.sheet.write(said["limits"], 9.5, after=22)
        self.sheet.holds("batch", "date", "temperature", "duration")

    def table(self):
        self._section(self.said["table"])
        self.sheet.table(self.said["rows"], (155, 110, 110, 110), height=24)

    def chart(self):
        sheet, kind, (time, heat, pressure) = self.sheet, self.facts.chart, self.said["axes"]
        self._section(self.caption)
        if kind == "pie":
            pie(sheet, self.facts)
            return
        bottom = sheet.y + 200
        sheet.text(80, sheet.y + 10, pressure if kind == "pressure" else heat, 9.5)
        sheet.line([(105, bottom - 182), (105, bottom), (490, bottom)], 0.9)
        sheet.text(496, bottom + 3, time, 9.5)
        for step in range(6):
            sheet.line([(101, bottom - 34 * step), (105, bottom - 34 * step)])
            sheet.text(88, bottom - 34 * step + 3, str(50 * step), 9, centred=True)
        for step in range(7):
            sheet.line([(105 + 63 * step, bottom), (105 + 63 * step, bottom + 4)])
            sheet.text(105 + 63 * step, bottom + 15, str(30 * step), 9, centred=True)
        if kind != "empty_axes":
            sheet.line([(105 + 2.1 * x, bottom - 0.68 * y) for x, y in self.facts.trace(self.rng)], 1.3, (20, 90, 70))
        sheet.y = bottom + 36

    def closing(self):
        sheet, (header, *people) = self.sheet, self.said["signing"]
        self._section(self.said["sections"][2])
        if self.facts.has("statement"):
            sheet.write(self.said["statement"], after=12)
        sheet.table([header], (125, 90, 160), height=22)
        sheet.y -= 20
        xs, ys = sheet.table([[*person, ""] for person in people], (125, 90, 160), height=42)
        for y, role in zip(ys, ("operator", "reviewer"), strict=False):
            if self.facts.has(role):
                sheet.picture(autograph(self.rng, self.facts.language, (20, 25, 70), 6, 0.2), xs[2] + 18, y + 3, 112)
        if self.facts.has("stamp"):
            sheet.picture(rubber_stamp(self.rng, "triangle", self.said["stamp"], (205, 35, 40)), 440, ys[0] - 12, 98)
        sheet.holds("statement", "operator", "reviewer", "stamp")
