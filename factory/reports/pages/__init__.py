"""Self-contained HTML pages in one style.

`page.render_page` fills a template that lies beside its own code, with `charts` and the filters
`number`, `percent` and `inline`:

    {% extends "base.jinja" %}{% import "kit.jinja" as kit %}
    {% block title %}Exam{% endblock %}
    {% block body %}{{ kit.verdict("pass", "Passed") }}{{ kit.chart(svg, "Misses") }}{% endblock %}
"""
