//! The secrets that are known by their own shape, or by a fixed phrase around them.
//!
//! In a sample, `<a20>` stands for 20 letters and digits, `<h20>` for hex digits, `<U20>` for
//! capitals and digits and `<d20>` for digits, so that no scanner takes this file for a leak.

use super::span::REDACTED;
use super::value::{is_password, is_random};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// The whole match is the secret. Keywords are case-sensitive.
    Token,
    /// The first group that took part in the match is the secret.
    Phrase,
}

pub struct Rule {
    pub placeholder: &'static str,
    /// How a match begins, three bytes or more.
    pub keywords: &'static [&'static str],
    pub pattern: &'static str,
    pub shape: Shape,
    /// Tells a phrase's secret from a word or a variable in its place.
    pub accepts: fn(&str) -> bool,
    #[cfg_attr(not(test), expect(dead_code))]
    pub sample: &'static str,
}

type Text = &'static str;

const fn token(placeholder: Text, keywords: &'static [Text], pattern: Text, sample: Text) -> Rule {
    Rule { placeholder, keywords, pattern, shape: Shape::Token, accepts: |_| true, sample }
}

const fn phrase(placeholder: Text, keywords: &'static [Text], pattern: Text, sample: Text) -> Rule {
    Rule { placeholder, keywords, pattern, shape: Shape::Phrase, accepts: is_random, sample }
}

const fn password(keywords: &'static [Text], pattern: Text, sample: Text) -> Rule {
    Rule { accepts: is_password, ..phrase(REDACTED, keywords, pattern, sample) }
}

/// Of two rules that match the same text, the earlier names it.
#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    // Model providers
    token("[ANTHROPIC_KEY]", &["sk-ant-"], r"sk-ant-[\w-]{16,}", "sk-ant-api03-<a93>AA"),
    token("[OPENROUTER_KEY]", &["sk-or-"], r"sk-or-v1-[0-9a-f]{32,}", "sk-or-v1-<h64>"),
    token("[OPENAI_KEY]", &["sk-"], r"sk-[\w-]{20,}", "sk-proj-<a60>_<a60>"),
    token("[GROQ_KEY]", &["gsk_"], r"gsk_[[:alnum:]]{40,}", "gsk_<a52>"),
    token("[XAI_KEY]", &["xai-"], r"xai-[[:alnum:]]{40,}", "xai-<a80>"),
    token("[PERPLEXITY_KEY]", &["pplx-"], r"pplx-[[:alnum:]]{40,}", "pplx-<a48>"),
    token("[REPLICATE_TOKEN]", &["r8_"], r"r8_[[:alnum:]]{30,}", "r8_<a37>"),
    token("[HUGGINGFACE_TOKEN]", &["hf_"], r"hf_[[:alnum:]]{30,}", "hf_<a34>"),
    token("[NVIDIA_KEY]", &["nvapi-"], r"nvapi-[\w-]{40,}", "nvapi-<a64>"),
    token("[LANGSMITH_KEY]", &["lsv2_"], r"lsv2_(?:pt|sk)_\w{32,}", "lsv2_pt_<h32>_<h10>"),
    token("[PINECONE_KEY]", &["pcsk_"], r"pcsk_\w{40,}", "pcsk_<a6>_<a60>"),
    token("[TAVILY_KEY]", &["tvly-"], r"tvly-[\w-]{30,}", "tvly-dev-<a32>"),
    // Clouds and hosting
    token("[AWS_ACCESS_KEY]", &["AKIA"], r"AKIA[A-Z0-9]{16}", "AKIA<U16>"),
    token("[AWS_TEMP_KEY]", &["ASIA"], r"ASIA[A-Z0-9]{16}", "ASIA<U16>"),
    token("[AWS_BEDROCK_KEY]", &["ABSK"], r"ABSK[[:alnum:]+/]{100,}=*", "ABSK<a128>"),
    token("[GOOGLE_API_KEY]", &["AIza"], r"AIza[\w-]{30,}", "AIza<a35>"),
    token("[GOOGLE_OAUTH_TOKEN]", &["ya29."], r"ya29\.(?:c\.)?[\w-]{30,}", "ya29.<a120>"),
    token("[GOOGLE_REFRESH_TOKEN]", &["1//0"], r"1//0[\w-]{40,}", "1//0<a90>"),
    token("[GOOGLE_CLIENT_SECRET]", &["GOCSPX-"], r"GOCSPX-[\w-]{24,}", "GOCSPX-<a28>"),
    token("[ALIBABA_KEY]", &["LTAI"], r"LTAI[[:alnum:]]{20}", "LTAI<a20>"),
    token("[DIGITALOCEAN_TOKEN]", &["dop_v1_", "doo_v1_", "dor_v1_"], r"do._v1_[0-9a-f]{64}", "dop_v1_<h64>"),
    token("[FLY_TOKEN]", &["fm2_", "fo1_"], r"f.._[\w+/-]{40,}=*", "fm2_<a120>"),
    token("[HEROKU_KEY]", &["HRKU-"], r"HRKU-[\w-]{36,}", "HRKU-<a60>"),
    token("[NETLIFY_TOKEN]", &["nfp_"], r"nfp_[[:alnum:]]{32,}", "nfp_<a36>"),
    token("[SUPABASE_KEY]", &["sbp_", "sb_secret_"], r"sbp_[0-9a-f]{40}|sb_secret_[\w-]{24,}", "sbp_<h40>"),
    token("[PLANETSCALE_TOKEN]", &["pscale_"], r"pscale_(?:tkn|pw|oauth)_[\w-]{32,}", "pscale_pw_<a43>"),
    token("[DATABRICKS_TOKEN]", &["dapi"], r"dapi[0-9a-f]{32}", "dapi<h32>"),
    token("[TAILSCALE_KEY]", &["tskey-"], r"tskey-[\w-]{24,}", "tskey-auth-<a12>-<a32>"),
    token("[VAULT_TOKEN]", &["hvs.", "hvb."], r"hv.\.[\w-]{24,}", "hvs.<a90>"),
    token("[DOPPLER_TOKEN]", &["dp.pt.", "dp.st."], r"dp\..t\.(?:[\w-]+\.)?[[:alnum:]]{40,}", "dp.st.dev.<a43>"),
    token("[PULUMI_TOKEN]", &["pul-"], r"pul-[0-9a-f]{40}", "pul-<h40>"),
    token("[ONEPASSWORD_TOKEN]", &["ops_eyJ"], r"ops_eyJ[\w+/-]{60,}=*", "ops_eyJ<a250>"),
    token("[AGE_KEY]", &["AGE-SECRET-KEY-"], r"AGE-SECRET-KEY-1[A-Z0-9]{58}", "AGE-SECRET-KEY-1<U58>"),
    // Code hosts and registries
    token("[GITHUB_PAT]", &["github_pat_"], r"github_pat_\w{22,}", "github_pat_<a22>_<a59>"),
    token("[GITHUB_TOKEN]", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], r"gh._[[:alnum:]]{20,}", "ghp_<a36>"),
    token("[GITLAB_TOKEN]", &["glpat-", "glrt-", "gldt-", "glptt-"], r"gl[a-z]+-[\w-]{20,}", "glpat-<a20>"),
    token("[ATLASSIAN_TOKEN]", &["ATATT3", "ATCTT3"], r"AT.TT3[\w=-]{40,}", "ATATT3<a180>"),
    token("[NPM_TOKEN]", &["npm_"], r"npm_[[:alnum:]]{36,}", "npm_<a36>"),
    token("[PYPI_TOKEN]", &["pypi-Ag"], r"pypi-Ag[\w-]{40,}", "pypi-Ag<a150>"),
    token("[RUBYGEMS_KEY]", &["rubygems_"], r"rubygems_[0-9a-f]{48}", "rubygems_<h48>"),
    token("[DOCKER_TOKEN]", &["dckr_"], r"dckr_[po]at_[\w-]{24,}", "dckr_pat_<a27>"),
    // Payments, messaging and other services
    token("[STRIPE_KEY]", &["sk_live_", "sk_test_", "rk_live_", "rk_test_"], r".k_...._[[:alnum:]]{16,}", "sk_live_<a24>"),
    token("[WEBHOOK_SECRET]", &["whsec_"], r"whsec_[[:alnum:]+/]{24,}=*", "whsec_<a32>"),
    token("[SQUARE_TOKEN]", &["sq0atp-", "sq0csp-"], r"sq0...-[\w-]{22,}", "sq0atp-<a22>"),
    token("[SHOPIFY_TOKEN]", &["shpat_", "shpss_", "shpca_", "shppa_"], r"shp.._[[:xdigit:]]{32}", "shpat_<h32>"),
    token("[SLACK_TOKEN]", &["xox", "xapp-"], r"(?:xox[abceoprs]|xapp)-[[:alnum:]-]{10,}", "xoxb-<d12>-<d13>-<a24>"),
    token("[SENDGRID_KEY]", &["SG."], r"SG\.[\w-]{16,64}\.[\w-]{30,}", "SG.<a22>.<a43>"),
    token("[BREVO_KEY]", &["xkeysib-"], r"xkeysib-[\w-]{64,}", "xkeysib-<h64>-<a16>"),
    token("[LINEAR_KEY]", &["lin_api_"], r"lin_api_[[:alnum:]]{32,}", "lin_api_<a40>"),
    token("[NOTION_TOKEN]", &["ntn_"], r"ntn_[[:alnum:]]{40,}", "ntn_<a46>"),
    token("[FIGMA_TOKEN]", &["figd_"], r"figd_[\w-]{32,}", "figd_<a40>"),
    token("[POSTMAN_KEY]", &["PMAK-"], r"PMAK-[0-9a-f-]{50,}", "PMAK-<h24>-<h34>"),
    token("[SENTRY_TOKEN]", &["sntrys_", "sntryu_"], r"sntry._[\w+/=]{40,}", "sntryu_<h64>"),
    token("[GRAFANA_TOKEN]", &["glsa_", "glc_"], r"gl(?:sa|c)_[\w+/]{32,}=*", "glsa_<a32>_<h8>"),
    token("[NEW_RELIC_KEY]", &["NRAK-"], r"NRAK-[A-Z0-9]{27}", "NRAK-<U27>"),
    token("[POSTHOG_KEY]", &["phx_"], r"phx_[[:alnum:]]{40,}", "phx_<a47>"),
    token("[DEVICE_TOKEN]", &["zdt_"], r"zdt_[\w-]{20,}", "zdt_<a43>"),
    token("[LONGHOUSE_TOKEN]", &["lh_"], r"lh_[0-9a-f]{48,}", "lh_<h48>"),
    token("[JWT_TOKEN]", &["eyJ"], r"eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*[\w-]|\.\.[\w-]+)*", "eyJ<a33>.eyJ<a50>.<a43>"),
    // Addresses and headers
    phrase("[BEARER_TOKEN]", &["bearer "], r"(?i:bearer) +([\w~+/.-]{11,}[\w~+/-]=*)", "Bearer <a40>"),
    phrase("[SLACK_WEBHOOK]", &["hooks.slack.com/"], r"hooks\.slack\.com/[a-z]+/([\w/]{24,})", "hooks.slack.com/services/T<U8>/B<U8>/<a24>"),
    phrase("[DISCORD_WEBHOOK]", &["discord.com/api", "discordapp.com/api"], r"\w+\.com/api/webhooks/\d+/([\w-]{40,})", "discord.com/api/webhooks/<d18>/<a68>"),
    phrase("[TELEGRAM_TOKEN]", &["telegram.org/bot"], r"telegram\.org/bot(\d+:[\w-]{30,})", "api.telegram.org/bot<d10>:<a35>"),
    phrase("[URL_SIGNATURE]", &["sig=", "x-amz-signature=", "x-goog-signature="], r"[\w-]+=([\w%+/]{32,}=*)", "?sv=2&sig=<a43>%3D"),
    // Commands and statements
    phrase(REDACTED, &["password is "], r#"(?i:password is) +["'`]?([^\s"'`\\]{7,}[^\s"'`\\.,;:)])"#, "the password is <a12>, I think"),
    password(&["curl"], r#"curl\s(?:[^\n|;]|\\\n)*?(?:\B-u|--user)[\s=]?["']?[^\s:"']*:([^\s"'`\\]+)"#, "curl -s -u deploy:<a12> localhost"),
    password(&["mysql", "mariadb"], r#"\w+\s(?:[^\n|;&]*?\s)?-p["']?([^\s"'`\\]+)"#, "mysql -u root -p<a12> shop"),
    password(&["sshpass"], r#"sshpass\s+-p\s?["']?([^\s"'`\\]+)"#, "sshpass -p '<a12>' ssh box"),
    password(&["redis-cli"], r#"redis-cli\s(?:[^\n|;&]*?\s)?-a\s["']?([^\s"'`\\]+)"#, "redis-cli -a <a12> ping"),
    password(&["docker", "podman"], r#"\w+\slogin\s(?:[^\n|;&]*?\s)?-p\s["']?([^\s"'`\\]+)"#, "docker login -u ci -p <a12>"),
    password(&["identified by"], r"(?i:identified by) +'([^'\n]+)'", "CREATE USER app IDENTIFIED BY '<a12>'"),
    password(&["password '"], r"PASSWORD '([^'\n]+)'", "ALTER ROLE app WITH PASSWORD '<a12>'"),
    password(&["machine "], r#"machine \S+\s+login \S+\s+password ([^\s"'`\\]+)"#, "machine box login ci password <a12>"),
];
