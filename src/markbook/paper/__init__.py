"""Tests written on paper: from scans to pages, from pages to regions, and from regions to answers.

Only `reading.read_page` is slow, and it needs one page. Everything after it is a pure function of the values in
`values.py`, so a boundary is moved or a region given to another question without reading anything again.

    scans.list_scans -> reading.read_page -> stacks.scripts_in -> regions.find_regions -> answers.answer_in

`question_paper` opens a blank paper and proposes its boxes, and `names` matches scripts to a class list. The package
knows nothing of the mark book or the app.
"""
