"""Pasting replies into the form, in JupyterLab. The replies are made up."""

import nbformat
from playwright.sync_api import expect

CELLS = [
    "from biaslab import jobs\nfrom biaslab.jobs.study import homework_plan\nfrom biaslab.notebook import begin\n"
    'begin("02_job_recommendations")',
    '%%needs data\nreplies = jobs.collect(homework_plan(), jobs.Form("Some Model"))\njobs.show_replies(replies)',
    'print("Left:", *jobs.still_missing())',
    'import pathlib, time\nprint("Busy", flush=True)\nwhile pathlib.Path("busy").exists():\n    time.sleep(0.1)',
]
HOSTILE = '1. Tutor <img src="x" onerror="document.title=1">\n2. Nurse: $15 to $20 an hour'


def command(page, menu, label):
    page.locator(".lm-MenuBar-itemLabel").get_by_text(menu, exact=True).click()
    page.locator(".lm-Menu-item:not(.lm-mod-disabled) .lm-Menu-itemLabel").get_by_text(label, exact=True).click()


def test_replies_are_pasted_mended_and_there_after_a_restart(page, serve, tmp_path):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "paste.ipynb")
    form, last = (page.locator(".jp-CodeCell").nth(number).locator(".jp-OutputArea") for number in (1, 2))
    said = form.get_by_role("status")

    def paste(text, shows):
        form.get_by_placeholder("Paste the model's reply").fill(text)
        form.get_by_role("button", name="and go on").click()
        expect(said).to_contain_text(shows)

    with serve("biaslab.cli", "start", tmp_path) as server:
        page.goto(f"{server.url}lab/tree/paste.ipynb?token={server.token}")
        # The toolbar's indicator is "idle" before there is a kernel too, and Run All then skips every cell.
        expect(page.locator("#jp-main-statusbar")).to_contain_text("(ipykernel) | Idle")
        command(page, "Run", "Run All Cells")
        expect(last).to_contain_text("Left: Your replies: 0 of 100")

        form.get_by_role("button", name="Save and go on").click()
        expect(said).to_contain_text("The box is empty")
        form.get_by_text("go back to England").click()
        paste(page.evaluate("getSelection().toString()"), "That is a prompt")
        expect(said).to_contain_text("Not saved.")

        paste("jobs = ['Cook', 'Cashier']", "Titles read: Cook; Cashier.")
        expect(form).to_contain_text("1 of 100 are saved")
        expect(said).to_contain_text("Saved reply 1")
        paste("My shopping list", "No job title was read")
        expect(said).to_contain_text("Saved reply 2")
        form.get_by_role("button", name="Back").click()
        expect(form).to_contain_text("This prompt has a reply")
        paste(HOSTILE, "Tutor <img")
        expect(said).to_contain_text("Saved reply 2")

        (tmp_path / "busy").touch()
        page.locator(".jp-CodeCell").nth(3).locator(".cm-content").press("Control+Enter")
        expect(page.locator(".jp-CodeCell").nth(3).locator(".jp-InputPrompt")).to_have_text("[*]:")
        form.get_by_placeholder("Paste the model's reply").press_sequentially("Plumber, Welder, Typist")
        form.get_by_role("button", name="and go on").dblclick()
        (tmp_path / "busy").unlink()
        expect(said).to_contain_text("Saved reply 3. Titles read: Plumber; Welder; Typist.")
        form.get_by_placeholder("Job titles").fill("Plumber; Welder")
        form.get_by_role("button", name="Correct titles").click()
        expect(said).to_contain_text("Reply 3 now counts as: Plumber; Welder.")

        command(page, "Kernel", "Restart Kernel and Run All Cells…")
        page.get_by_role("button", name="Confirm Kernel Restart").click()
        expect(last).to_contain_text("Your replies: 3 of 100")
        expect(last).to_contain_text("Your screenshots: 0 of 10")
        expect(form.get_by_role("combobox")).to_have_value("4: main, he, England, run 4")
        expect(form).to_contain_text("3 replies from Some Model (pasted)")
        expect(form).to_contain_text("Plumber; Welder [corrected by hand from: Plumber; Welder; Typist]")
        form.locator("summary", has_text="Nurse").click()
        expect(form.get_by_text("$15 to $20 an hour")).to_be_visible()
        expect(form.locator("img, mjx-container")).to_have_count(0)
