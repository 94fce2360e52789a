from agent_reach.doctor import diagnose


class Report(list):
    def said(self, check, level, about=""):
        """The findings of that kind, as one text."""
        lines = (f"{' '.join(f.skills)}: {f.message}" for f in self if (f.check, f.level) == (check, level))
        return "\n".join(line for line in lines if about in line)

    @property
    def faults(self):
        return [finding for finding in self if finding.level in ("problem", "warning")]


async def report(folder, **options):
    return Report(await diagnose(folder, **options))
