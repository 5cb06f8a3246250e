"""The survey tools, and the columns that each adds to the answers. Names are in the form of `plain`."""

from collections.abc import Iterable
from dataclasses import dataclass

from analysis.readers.table import plain


@dataclass(frozen=True)
class Tool:
    name: str
    signs: str = ""  # columns of which any `needed` identify it
    needed: int = 1
    others: str = ""  # its further columns
    pattern: str = ""  # and those that are numbered or prefixed, as a regular expression on the header
    person: str = ""  # the column that identifies a person, who may have several rows
    response: str = ""  # columns that identify a response
    counts_from_one: bool = False  # whether each survey numbers its responses anew


QUALTRICS = Tool(
    "Qualtrics",
    signs="responseid responseset status finished recordeddate durationinseconds distributionchannel progress",
    needed=3,
    others="startdate enddate ipaddress recipientlastname recipientfirstname recipientemail externalreference "
    "externaldatareference locationlatitude locationlongitude locationaccuracy userlanguage name emailaddress",
    pattern=r"^Q_(Recaptcha|RelevantID|BallotBox|TotalDuration|Language|URL|CHL|TerminateFlag|DataPolicy|Duplicate"
    r"|Straightlining|Unanswered|Ambiguous)"
    r"|_DO(_|$)"  # the order of display
    r"|(First|Last)[ _.]Click$|Page[ _.]Submit$|Click[ _.]Count$|_NPS_GROUP$",
    response="responseid",
)
SURVEYMONKEY = Tool(
    "SurveyMonkey",
    signs="collectorid respondentid",
    others="startdate enddate ipaddress emailaddress firstname lastname",
    pattern=r"(?i)^custom data",
    response="respondentid",
)
MICROSOFT_FORMS = Tool(
    "Microsoft Forms",
    signs="starttime completiontime",
    needed=2,
    others="id email name lastmodifiedtime totalpoints quizfeedback language",
    pattern=r"(?i)^(points|feedback) - ",
    response="id",
    counts_from_one=True,
)
LIMESURVEY = Tool(
    "LimeSurvey",
    signs="datesubmitted lastpage startlanguage submitdate",
    needed=2,
    others="id responseid seed token accesscode datestarted datelastaction startdate datestamp ipaddress ipaddr "
    "referrerurl refurl totaltime interviewtime",
    pattern=r"(?i)^(group|question) ?time|^G\d+Q\d+Time",
    response="id responseid",
    counts_from_one=True,
)
SOSCI = Tool(
    "SoSci Survey",
    signs="case questnnr maxpage timesum lastdata qviewer",
    needed=2,
    others="serial ref mode language started mailsent status finished lastpage missing missrel timersi degtime degmiss "
    "degrade browser referer ipaddr",
    pattern=r"^TIME\d{3}$|_CP$",
    response="case",
    counts_from_one=True,
)
REDCAP = Tool(
    "REDCap",
    signs="redcaprepeatinstrument redcaprepeatinstance redcapsurveyidentifier redcapdataaccessgroup repeatinstrument",
    others="repeatinstance surveyidentifier surveytimestamp dataaccessgroup",
    pattern=r"_(complete|timestamp)$|^Complete\?$",
    person="recordid",
)
MTURK = Tool(
    "MTurk",
    signs="hitid hittypeid assignmentid assignmentstatus worktimeinseconds",
    needed=3,
    others="title description keywords reward creationtime maxassignments requesterannotation "
    "assignmentdurationinseconds autoapprovaldelayinseconds expiration numberofsimilarhits lifetimeinseconds "
    "accepttime submittime autoapprovaltime approvaltime rejectiontime requesterfeedback lifetimeapprovalrate "
    "last30daysapprovalrate last7daysapprovalrate approve reject",
    person="workerid",
    response="assignmentid",
)
OTREE = Tool(
    "oTree",
    signs="participantidinsession participantindexinpages participantisbot playeridingroup",
    pattern=r"^participant\.(_.*|id_in_session|label|time_started.*|visited|mturk_.*|payoff|finished)$"
    r"|^session\.(code|label|mturk_.*|comment|is_demo|config\.(name|participation_fee|real_world_currency_per_point))$"
    r"|(player\.(id_in_group|payoff)|group\.id_in_subsession)$",
    person="participantcode",
)
JSPSYCH = Tool(
    "jsPsych",
    signs="trialtype trialindex timeelapsed internalnodeid pluginversion",
    needed=3,
    others="questionorder viewhistory success timeout failedimages failedaudio failedvideo",
)
GOOGLE_FORMS = Tool("Google Forms", signs="timestamp")
NO_TOOL = Tool("")

TOOLS = (QUALTRICS, SOSCI, REDCAP, MTURK, OTREE, JSPSYCH, SURVEYMONKEY, MICROSOFT_FORMS, LIMESURVEY, GOOGLE_FORMS)


def tool_named(name: str) -> Tool:
    return next((tool for tool in TOOLS if tool.name == name), NO_TOOL)


def tool_by_headers(headers: Iterable[str]) -> Tool:
    names = set(map(plain, headers))
    return next((tool for tool in TOOLS if len(names & set(tool.signs.split())) >= tool.needed), NO_TOOL)
