"""Text for language models: the Python language reference, as it ships with Python."""


def python_manual() -> tuple[str, str]:
    """Two texts in ASCII, (training, held out), with a paragraph on each line.

    The source is what `help()` shows, so it differs between versions of Python. Its topics
    overlap: each paragraph is kept once, and every tenth run of ten paragraphs is set aside.
    """
    from pydoc_data.topics import topics

    text = "\n\n".join(topics.values()).translate(str.maketrans("‘’“”—–", "''\"\"--"))
    paragraphs = text.encode("ascii", "ignore").decode("ascii").split("\n\n")
    unique = dict.fromkeys(" ".join(paragraph.split()) for paragraph in paragraphs)
    parts: tuple[list[str], list[str]] = [], []
    for i, paragraph in enumerate(filter(None, unique)):
        parts[i // 10 % 10 == 9].append(paragraph)
    return "\n".join(parts[0]), "\n".join(parts[1])
