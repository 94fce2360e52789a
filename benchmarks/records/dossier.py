"""Long records, for timing."""

from random import Random

from agent_reach.compliance.samples.ink import seal, signature
from benchmarks.records.charts import line_plot
from benchmarks.records.facts import Facts
from benchmarks.records.scanning import pictures, scan
from benchmarks.records.sheet import LEFT, Sheet, embedded, font_file

DPI = 200
SCANNED = (3, 7, 11, 16, 20)
ENTRIES = {
    1: [
        ("产品名称：医用脱脂纱布块", "记录应当注明产品名称。"),
        ("灭菌批号：MJ26031402", "记录应当注明灭菌批号。"),
        ("灭菌日期：2026年3月14日", "记录应当填写灭菌日期。"),
    ],
    3: [("设备编号：EQ-031", "记录应当注明设备编号。"), ("校准日期：2026-01-20", "记录应当填写校准日期。")],
    5: [("环境湿度：48%", "环境湿度不得超过65%。")],
    7: [("灭菌温度：122.1℃", "灭菌温度应当在121℃至124℃之间。"), ("灭菌时间：32 min", "灭菌时间不得少于30分钟。")],
    9: [("干燥时间：20 min", "干燥时间不得少于15分钟。")],
    11: [("生物指示剂培养结果为阴性。", "记录应当包含“生物指示剂”字样。")],
    13: [("封口温度：180℃", "封口温度应当在175℃至185℃之间。")],
    16: [("培养温度：56.5℃", "培养温度应当在55℃至60℃之间。"), ("培养时间：48小时", "培养时间不得少于48小时。")],
    18: [("装载清单", "记录应当附有装载清单表格。")],
    19: [("结论：准予放行。", "记录应当写明“准予放行”。")],
}
CLAUSES = [
    *(clause for entries in ENTRIES.values() for _, clause in entries),
    *("记录必须包含温度曲线图。", "记录必须包含压力曲线图。"),
    *("记录应当有操作人签名。", "记录应当有复核人签名。", "记录应当加盖印章。"),
]
UNMET_CLAUSE = "记录应当包含“泄漏测试”字样。"
CHARTS = {11: ((), "图1 灭菌温度曲线图"), 14: (("pressure",), "图2 灭菌压力曲线图")}
LOG_CLAUSES = ["记录应当注明灭菌批号。", "记录应当写明“准予放行”。"]


def regulation(clauses):
    return "".join(f"7.{number} {clause}\n" for number, clause in enumerate(clauses, 1))


def dossier(numbers=range(1, 21), scanned=SCANNED):
    """A record that meets `CLAUSES` if it has all 20 pages, and the JPEG of each scanned page."""
    record, jpegs = Sheet(embedded("Chinese")), []
    for number in numbers:
        rng = Random(number)
        if number in scanned:
            _page(paper := Sheet(record.font), number, rng)
            paper.turn(f"第 {number} 页")
            jpegs.append(scan(next(pictures(paper.pdf(), DPI)), rng, skew=rng.uniform(-1, 1))[0])
            record.scanned_page(jpegs[-1])
        else:
            _page(record, number, rng)
            record.turn(f"第 {number} 页")
    return record.pdf(), jpegs


def scanned_log(pages):
    """It meets `LOG_CLAUSES` on its last page. The others have two lines each, and no two are alike."""
    record, paper, rng = Sheet("Helvetica"), Sheet(embedded("Chinese"), 14), Random(pages)
    for number in range(1, pages):
        paper.write(f"第{number}箱外观检查合格")
        paper.write(f"箱号：{rng.randrange(10**5, 10**6)}")
        paper.turn()
    paper.write("灭菌批号：MJ26031402")
    paper.write("结论：准予放行。")
    paper.turn()
    for image in pictures(paper.pdf(), DPI):
        record.scanned_page(scan(image, rng, grey=True)[0])
    return record.pdf()


def _page(sheet, number, rng):
    sheet.write("示例医疗器械有限公司  灭菌批记录", 15, centred=True)
    sheet.rule()
    for line, _ in ENTRIES.get(number, ()):
        sheet.write(line, after=14)
    if number in CHARTS:
        faults, caption = CHARTS[number]
        line_plot(sheet, Facts.draw(rng, "zh", faults, (121, 124, 30)), rng)
        sheet.write(caption, centred=True, after=20)
    rows = [[str(rng.randrange(10**5, 10**6)), "纱布块", str(rng.randint(100, 240)), "完好"] for _ in range(8)]
    sheet.table([["箱号", "物品", "数量", "外观"], *rows], (120, 165, 100, 100))
    sheet.write("各箱已按装载图摆放，箱体之间留有间隙，未接触柜壁。")
    sheet.write("搬运过程中未发现破损、受潮或标识脱落，数量与交接单一致。")
    if number == 20:
        for label in ("操作人签名：", "复核人签名："):
            sheet.y += 50
            sheet.picture(signature(rng), sheet.blank(LEFT, sheet.y, label, end=280) + 15, sheet.y - 32, 100)
        sheet.picture(seal("示例医疗器械有限公司", "质量部", font_file("Chinese")), 380, sheet.y - 70, 110)
