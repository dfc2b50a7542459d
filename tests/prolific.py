"""A mock of Prolific, which answers a browser's requests without any network.

It follows these pages of docs.prolific.com/api-reference:

- studies/the-study-object: the study's URL with its three placeholders, and completion codes;
- submissions/submission-object: the statuses;
- submissions/get-submission: SESSION_ID is the submission's id, and `entered_code` the code that came back;
- submissions/bulk-approve-submissions: payment by a list of submission ids.

The completion address is the one that studies on Prolific commonly use. The `/start` address is the mock's own.
"""

import random
from dataclasses import dataclass
from html import escape
from urllib.parse import parse_qs, urlsplit

APP = "https://app.prolific.com"


@dataclass
class Submission:
    id: str
    participant: str
    status: str = "ACTIVE"
    entered_code: str | None = None


class Prolific:
    def __init__(self, external_study_url, completion_code):
        self._random = random.Random(0)
        self.study_id = self._new_id()
        self.external_study_url = external_study_url
        self.completion_code = completion_code
        self.submissions = []

    def start(self):
        """A new participant logs in and takes a place. `/start` then links them to the study."""
        self.submissions.append(Submission(self._new_id(), self._new_id()))
        return self.submissions[-1]

    def link(self, submission):
        ids = {"PROLIFIC_PID": submission.participant, "STUDY_ID": self.study_id, "SESSION_ID": submission.id}
        url = self.external_study_url
        for name, id in ids.items():
            url = url.replace("{{%" + name + "%}}", id)
        return url

    def answer(self, route):
        """A Playwright route handler, for whoever logged in last."""
        url = urlsplit(route.request.url)
        submission = self.submissions[-1]
        if url.path == "/start":
            page = f'<a href="{escape(self.link(submission))}">Open study</a>'
        elif url.path == "/submissions/complete" and submission.status == "ACTIVE":
            [submission.entered_code] = parse_qs(url.query)["cc"]
            submission.status = "AWAITING REVIEW"
            page = "Submission received" if submission.entered_code == self.completion_code else "Unknown code"
        else:
            return route.fulfill(status=404)
        return route.fulfill(body=page, content_type="text/html")

    def give_back(self, submission):
        submission.status = "RETURNED"

    def bulk_approve(self, submission_ids):
        by_id = {submission.id: submission for submission in self.submissions}
        for id in submission_ids:
            assert by_id[id].status == "AWAITING REVIEW"
            by_id[id].status = "APPROVED"

    def _new_id(self):
        """24 hexadecimal digits, like the ids in the documentation's examples."""
        return self._random.randbytes(12).hex()
