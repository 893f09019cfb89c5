"""The HTML report. `page.render` draws a `content.ReportContent`."""
