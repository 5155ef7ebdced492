# Writes budget.xlsx with openpyxl. Run it in this folder.
from openpyxl import Workbook

book = Workbook()
book.active.title = "Regions"
for row in [("region", "amount"), ("EU", 100), ("US", 200)]:
    book.active.append(row)
sheet = book.create_sheet("Head count")
for row in [("team", "people"), ("Sales", 5), ("Support", 7)]:
    sheet.append(row)
book.save("budget.xlsx")
