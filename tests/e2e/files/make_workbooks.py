"""Writes the workbooks of workbooks.test.ts into a folder, with other people's libraries."""
import datetime as dt
import os
import sys
import zipfile

import openpyxl
import xlsxwriter
import xlwt
from odf import opendocument, style, table, text
from openpyxl.utils.datetime import CALENDAR_MAC_1904

os.chdir(sys.argv[1])


class Formula:
    def __init__(self, source, value=None):
        self.source, self.value = source, value


class Shown:
    """A number in a format."""

    def __init__(self, value, code):
        self.value, self.code = value, code


def code_of(value):
    codes = {dt.datetime: "yyyy-mm-dd hh:mm", dt.date: 'd "of" mmm yy', dt.time: "h:mm AM/PM"}
    return value.code if isinstance(value, Shown) else codes.get(type(value), "General")


def cells(rows):
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            if value is not None:
                yield row, column, value.value if isinstance(value, Shown) else value, code_of(value)


# Each writer takes sheets by name, and merges as (top, bottom, left, right) of the last sheet.
# A name that starts with "_" is hidden.
def with_openpyxl(name, sheets, merges=(), from_1904=False):
    book = openpyxl.Workbook()
    book.remove(book.active)
    if from_1904:
        book.epoch = CALENDAR_MAC_1904
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title[0] == "_" else "visible"
        for row, column, value, code in cells(rows):
            value = "=" + value.source if isinstance(value, Formula) else value
            sheet.cell(row + 1, column + 1, value).number_format = code
    for top, bottom, left, right in merges:
        sheet.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.active = len(sheets) - 1
    book.save(name + "_openpyxl.xlsx")


def with_xlsxwriter(name, sheets, merges=(), from_1904=False):
    # Without merges, it is told to write its texts into the cells, and not into a shared list.
    options = {"date_1904": from_1904, "constant_memory": not merges}
    with xlsxwriter.Workbook(name + "_xlsxwriter.xlsm", options) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            if title[0] == "_":
                sheet.hide()
            for top, bottom, left, right in merges:
                sheet.merge_range(top, left, bottom, right, None, book.add_format())
            for row, column, value, code in cells(rows):
                if isinstance(value, Formula):
                    sheet.write_formula(row, column, value.source, None, value.value or 0)
                else:
                    sheet.write(row, column, value, book.add_format({"num_format": code}))
        sheet.activate()


def with_xlwt(name, sheets, merges=(), from_1904=False):
    book = xlwt.Workbook()
    book.dates_1904 = from_1904
    for title, rows in sheets.items():
        sheet = book.add_sheet(title)
        sheet.visibility = int(title[0] == "_")
        for row, column, value, code in cells(rows):
            value = xlwt.Formula(value.source) if isinstance(value, Formula) else value
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=code))
    sheet.merged_ranges.extend(merges)
    book.save(name + "_xlwt.xls")


def ods_attributes(value):
    if isinstance(value, Formula):
        return {"formula": "of:=" + value.source, **ods_attributes(value.value)}
    if isinstance(value, Shown) and "€" in value.code:
        return {"valuetype": "currency", "currency": "€", "value": value.value}
    if isinstance(value, Shown):
        return {"valuetype": "percentage" if "%" in value.code else "float", "value": value.value}
    if isinstance(value, bool):
        return {"valuetype": "boolean", "booleanvalue": value}
    if isinstance(value, dt.date):
        return {"valuetype": "date", "datevalue": value.isoformat()}
    if isinstance(value, dt.time):
        return {"valuetype": "time", "timevalue": value.strftime("PT%HH%MM%SS")}
    if isinstance(value, str):
        return {"valuetype": "string"}
    return {} if value is None else {"valuetype": "float", "value": value}


def with_odfpy(name, sheets, merges=(), from_1904=False):
    book = opendocument.OpenDocumentSpreadsheet()
    hidden = style.Style(name="hidden", family="table")
    hidden.addElement(style.TableProperties(display="false"))
    book.automaticstyles.addElement(hidden)
    spans = {(top, left): bottom - top + 1 for top, bottom, left, _ in merges}
    for title, rows in sheets.items():
        sheet = table.Table(name=title, **({"stylename": hidden} if title[0] == "_" else {}))
        for row, values in enumerate(rows):
            # As LibreOffice does, it counts equal rows, and fills the sheet with empty cells.
            if row > 0 and values == rows[row - 1]:
                repeats += 1
                line.setAttribute("numberrowsrepeated", repeats)
                continue
            line, repeats = table.TableRow(), 1
            for column, value in enumerate(values):
                span = spans.get((row, column), 1)
                cell = table.TableCell(numberrowsspanned=span, **ods_attributes(value))
                shown = value.value if isinstance(value, Formula) else value
                if isinstance(value, Shown) and value.code == "00000":
                    shown = f"{value.value:05}"
                for part in shown.split("\n") if isinstance(shown, str) else []:
                    cell.addElement(text.P(text=part))
                line.addElement(cell)
            line.addElement(table.TableCell(numbercolumnsrepeated=16000))
            sheet.addElement(line)
        sheet.addElement(table.TableRow(numberrowsrepeated=1000000))
        book.spreadsheet.addElement(sheet)
    book.save(name + "_odfpy.ods")


def euros(value):
    return Shown(value, "#,##0.00\\ [$€-407]")


KINDS = [
    ["day", "at", "clock", "n", "zip", "code", "ok", "price", "share", "note"],
    [dt.date(2025, 3, 4), dt.datetime(2025, 3, 4, 13, 30), dt.time(9, 5), 1.234, "00501",
     Shown(42, "00000"), True, euros(1500.5), Shown(0.45, "0%"), 'Zoë, "売上"\nC:\\new'],
    [dt.date(1999, 12, 31), dt.datetime(2025, 3, 5), dt.time(23, 0), 0.1 + 0.2, "10115",
     Shown(12345, "00000"), False, euros(-3), Shown(0.075, "0.0%"), None],
]
REPORT = [
    [None, "Sales by region"],
    [],
    [None, "Region", "Town", "2024", None, "2025"],
    [None, None, None, "H1", "H2", "H1", "H2"],
    [None, "North", "Oslo", 10, 20, 30, 40],
    [None, None, "Bergen", 1, 2, 3, 4],
    [None, "South", "Rome", 100, 200, 300, 400],
    [None, "Total", None, Formula("SUM(D5:D7)", 111), 222, 333, 444],
    [],
    [None, "Source: our books"],
    [],
    [None, "Cost", "Amount"],
    [None, "Rent", 7],
]
MERGES = [(2, 3, 1, 1), (2, 3, 2, 2), (2, 2, 3, 4), (2, 2, 5, 6), (4, 5, 1, 1)]
SHEETS = {
    "_Lists": [["k", "n"], ["x", 1]],
    "Empty": [],
    "Sales": [["k", "n"], ["a", 2], ["a", 2], ["a", 2]],
    "Budget": [["k", "n"], ["a", 9]],
}
# More text than one record of an .xls file holds.
TEXTS = [["id", "note"]] + [[n, f"{n} " + "aé売"[n % 3] * 100] for n in range(300)]

for write in with_openpyxl, with_xlsxwriter, with_xlwt, with_odfpy:
    write("kinds", {"Data": KINDS})
    write("mac", {"Data": KINDS}, from_1904=True)
    write("report", {"Data": REPORT}, MERGES)
    write("sheets", SHEETS)
    write("texts", {"Data": TEXTS})
    write("unsaved", {"Data": [["a", "b"], [1, Formula("A2*2")], [2, Formula("A3*2")]]})
for write in with_xlsxwriter, with_odfpy:
    write("formulas", {"Data": [
        ["a", "b", "c"],
        [1, Formula("A2*2", 2), Formula('"x"', "x")],
        [2, Formula("A3/0", "#DIV/0!"), Formula('"y"', "y")],
    ]})
with_openpyxl("covered", {"About": [["Sales"], [], ["Made today"]], "Data": KINDS})
with_openpyxl("detailed", {
    "Sheet1": [["Sales"], [], ["Prepared by", "Ann"], ["Version", 3]], "Data": SHEETS["Sales"],
})
with_openpyxl("listed", {"People": [["Full name"], ["Ann Lee"]], "Data": SHEETS["Sales"]})
with_openpyxl("centres", {"List": [["Cost centre"], ["Sales"], ["Ops"]], "Data": SHEETS["Sales"]})
with_openpyxl("loans", {
    "Notes": [["Note ID", "Holder", "Principal"], ["N1", "Bank A", 500000]], "Data": SHEETS["Sales"],
})
with_openpyxl("years", {"Data": [
    ["Region", 2024, None, 2025], [None, 11, 12, 1], ["North", 10, 20, 35],
]}, [(0, 1, 0, 0), (0, 0, 1, 2)])
with_openpyxl("months", {"Jan": SHEETS["Sales"], "Feb": SHEETS["Budget"]})
with_openpyxl("spelled", {"Data": [
    ["k", "grouped", "comma", "mixed", "paid", "local", "share"],
    ["a", "15.000", "1,5", "open", Shown(10, "[$USD] 0"), Shown(1.5, "[$TZS] 0"), Shown(0.45, "0%")],
    ["b", "500", 1.234, 2.5, Shown(25000, "[$TZS] 0"), Shown(2, "[$TZS] 0"), "45%"],
]})
with_openpyxl("merged", {"Data": [
    ["year", "quarter", "budget", "fee"], [2024, "Q1", 900, "$500"], [None, "Q2"],
]}, [(1, 2, column, column) for column in (0, 2, 3)])
with_openpyxl("wide", {"Data": [list(range(4001))]})


def rewritten(name, entry, change):
    with zipfile.ZipFile("sheets_openpyxl.xlsx") as old:
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as new:
            for each in old.namelist():
                new.writestr(each, change(old.read(each)) if each == entry else old.read(each))


SHEET = "xl/worksheets/sheet3.xml"
rewritten("bomb.xlsx", SHEET, lambda xml: xml + b" " * (130 << 20))
rewritten("torn.xlsx", SHEET, lambda xml: xml[: xml.index(b"</sheetData>")])
book = opendocument.OpenDocumentSpreadsheet()
sheet, line = table.Table(name="Data"), table.TableRow(numberrowsrepeated=4_000_000_000)
cell = table.TableCell(valuetype="string", stringvalue=" ", numbercolumnsrepeated=4000)
cell.addElement(text.P(text="x"))
line.addElement(cell)
sheet.addElement(line)
book.spreadsheet.addElement(sheet)
book.save("repeated.ods")
with open("sheets_xlwt.xls", "rb") as old, open("locked.xls", "wb") as new:
    # A stand-in for encryption, which these libraries lack: the record after the first becomes
    # FilePass, with which [MS-XLS] begins an encrypted workbook.
    new.write(old.read().replace(b"\xe1\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x01\x00", 1))
with open("sheets_xlwt.xls", "rb") as old, open("secret.xlsx", "wb") as new:
    # A stand-in too: a compound file whose stream has the name that [MS-OFFCRYPTO] gives it.
    before, after = (
        name.encode("utf-16-le").ljust(64, b"\0") + bytes([2 * len(name) + 2])
        for name in ("Workbook", "EncryptedPackage")
    )
    new.write(old.read().replace(before, after))
