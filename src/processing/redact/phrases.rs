//! The secrets that are known by a fixed phrase around them.

use super::rule::{Rule, amid, password, phrase};
use super::value::{is_likely_password, is_random};
use super::wording::is_generated;

#[rustfmt::skip]
pub const PHRASES: &[Rule] = &[
    // Addresses and headers
    phrase("[BEARER_TOKEN]", &["bearer "], r"(?i:bearer) +([\w~+/.-]{11,}[\w~+/-]=*)", "Bearer <a40>"),
    phrase("[SLACK_WEBHOOK]", &["hooks.slack.com/"], r"hooks\.slack\.com/[a-z]+/([\w/]{24,})", "hooks.slack.com/services/T<U8>/B<U8>/<a24>"),
    phrase("[DISCORD_WEBHOOK]", &["discord.com/api", "discordapp.com/api"], r"\w+\.com/api/webhooks/\d+/([\w-]{40,})", "discord.com/api/webhooks/<d18>/<a68>"),
    phrase("[TELEGRAM_TOKEN]", &["telegram.org/bot"], r"telegram\.org/bot(\d+:[\w-]{30,})", "api.telegram.org/bot<d10>:<a35>"),
    phrase("[URL_SIGNATURE]", &["sig=", "x-amz-signature=", "x-goog-signature="], r"[\w-]+=([\w%+/]{32,}=*)", "?sv=2&sig=<a43>%3D"),
    phrase("[TEAMS_WEBHOOK]", &["incomingwebhook/"], r"\w+/([0-9a-z]{32}/[\w/-]{36,})", "/IncomingWebhook/<h32>/<h36>"),
    phrase("[ZAPIER_WEBHOOK]", &["hooks.zapier.com/"], r"[\w.]+/hooks/catch/(\d+/\w+)", "hooks.zapier.com/hooks/catch/<d7>/<h7>"),
    // Connection strings that are no URL
    amid(&["@tcp(", "@unix("], r"[\w.-]+:(\S+)@(?:tcp|unix)\(", "app:<a12>@tcp(db:3306)/shop"),
    amid(&[":543", ":643", ":654", "5432:", ":25060:", ":*:"], r#"(?:^|[^\w./*-])(?:[\w.*-]+|-?(?:/[\w-]+)+):(?:\d{4,5}|\*):\d*[A-Za-z_*][\w*-]*:[\w.@*-]+:((?:[^\s"'`\\:]|\\[:\\])+)(?:[\r\n\f"'`\\]|$| *>)"#, "db:5432:shop:app:<a12>"),
    password(&["oracle:thin:", "oracle:oci:", "sqlplus ", "expdp ", "impdp "], r#"(?:oracle:\w+:|\w+ (?:-\w+ )*)\w+/"?([^\s"]+)"?@"#, "jdbc:oracle:thin:app/<a12>@db"),
    // Statements and calls
    password(&["identified by", "identified with"], r#"(?i:identified (?:with \w+ )?by (?:password )?) *(?:'([^'\n]+)'|"([^"\n]+)")"#, "CREATE USER app IDENTIFIED BY '<a12>'"),
    password(&["identified by"], r"IDENTIFIED BY ([\w#$]+);", "ALTER USER app IDENTIFIED BY <a12>;"),
    password(&["password '"], r"PASSWORD '([^'\n]+)'", "ALTER ROLE app WITH PASSWORD '<a12>'"),
    password(&["with password '", "encrypted password '", "login password '"], r"\w+ \w+ '([^'\n]+)'", "create user app with password '<a12>'"),
    password(&["set password for"], r"(?i:set password for \S+ *= *(?:password\()?)'([^'\n]+)'", "SET PASSWORD FOR app = '<a12>'"),
    password(&["http -a ", "https -a ", "http --auth "], r#"\w+ \S+ ["']?[^\s:]+:([^\s"'`\\]+)"#, "http -a ci:<a12> localhost"),
    password(&["machine "], r#"machine \S+\s+login \S+\s+password ([^\s"'`\\]+)"#, "machine box login ci password <a12>").needing("password "),
    amid(&["auth=(", "auth = (", "auth(", "login(", "credential(", "credentials(", "authenticate("], r#"(?i:auth ?= ?|auth|login|credentials?|authenticate)\((?:"[^"\n]*"|'[^'\n]*'|[\w.]+), *(?:"([^"\s]+)"|'([^'\s]+)')\)"#, "get(url, auth=('app', '<a12>'))"),
    amid(&["getconnection(", "mysqli(", "mysqli_connect(", "new pdo("], r#"(?:getConnection|mysqli\w*|PDO)\((?:(?:"[^"\n]*"|'[^'\n]*'|[\w.$]+), *){2}(?:"([^"\s]+)"|'([^'\s]+)')"#, "getConnection(url, 'app', '<a12>')"),
    password(&["expect "], r#"expect [^\n]*assword[^\n]*?\s+send (?:-- )?"([^"\n\\]+)"#, "expect \"Password:\"\nsend \"<a12>\\r\"").needing("assword"),
    password(&["convertto-securestring "], r#"\S+ (?:-String )?(?:"([^"\n]+)"|'([^'\n]+)')"#, "ConvertTo-SecureString '<a12>' -AsPlainText"),
    password(&["net user "], r#"net user \S+ "?([^\s"/]+)"#, "net user ann <a12> /add").accepting(is_likely_password),
    password(&["vault login ", "operator unseal ", "cargo login "], r"\w+ \w+ ([\w.+/=-]+)", "vault login <a24>").accepting(is_generated),
    password(&["config set ", "npm set "], r#"\w+ set (?:-\S+ )*\S*(?::_(?:authToken|auth|password)|npmAuthToken)["']? +["']?([^\s"'`\\]+)"#, "npm config set //registry.example.com/:_authToken <a12>").accepting(|it| is_likely_password(it) || is_random(it)),
    // Sentences
    password(&["credentials:", "credentials are", "creds:", "creds are", "login:", "in as ", "in with "], r"[\w ]+?[: ]\** *`?[\w.@-]+`? / `?([^\s`\\]*[^\s`\\.,])", "log in as ann / <a12>").needing(" / ").accepting(is_likely_password),
    password(&["credentials:", "creds:"], r"\w+:\** `?\w+[:/]([^\s`\\]*[^\s`\\.,])", "Credentials: ann:<a12>").accepting(is_likely_password),
];
