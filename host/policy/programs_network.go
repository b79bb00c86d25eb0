package policy

import (
	"cmp"
	"path"
	"strings"
)

var download = stream{text: hole, downloaded: true}

const curlData = "-d --data --data-binary --data-raw --data-ascii --data-urlencode --json -F --form --form-string"

// networkPrograms fetch, send, pack and unpack.
func networkPrograms() family {
	return family{
		"curl": program{values: curlData + " -X --request -H --header -u --user -A --user-agent -e -m --max-time --connect-timeout " +
			"-w --write-out --retry --retry-delay -x --proxy -b --cookie -o --output --output-dir -r --proto --resolve -K --url",
			reads: "-T --upload-file --key -E --cert --cacert --netrc-file", writes: "-D --dump-header -c --cookie-jar", does: custom(curl)},
		"wget": program{values: "-O --output-document -P --directory-prefix -t -T -U --header --method --post-data --body-data",
			reads: "--post-file --body-file -i", writes: "-o -a", does: custom(wget)},
		"http https xh": custom(httpie),

		"ping dig nslookup host whois traceroute tracepath mtr ssh-keyscan": mentions{"*" + hole + "*.*", ReasonUpload, looks},

		"nc ncat netcat":                    when{"-z", looks, ReasonUpload},
		"ssh mosh ansible ansible-playbook": ReasonRemoteChange,
		"scp sftp ftp lftp socat telnet mail sendmail mutt ngrok cloudflared": ReasonUpload,
		"rsync": program{values: "--exclude --include --filter -f -e --rsh --exclude-from --chmod", does: custom(rsync)},

		"ssh-add ssh-copy-id security secret-tool pass op bw vault sops keyctl": ReasonCredentials,

		"ssh-keygen": program{values: "-t -b -C -N", does: when{"-f", program{writes: "-f", does: looks}, ReasonCredentials}},
		"gpg gpg2":   when{"--verify --list-keys -k --fingerprint", looks, ReasonCredentials},
		"openssl": program{reads: "-in -key -inkey", writes: "-out -keyout", words: true,
			does: mentions{"s_client", custom(func(c *call) { c.request(c.operands, len(c.in.text) > 1, "") }), reading}},

		"tar gtar bsdtar": custom(tar),
		"zip":             program{values: "-x -i", does: custom(zip)},
		"unzip":           program{values: "-d -x", does: when{"-l -t -p -v -Z", reading, custom(func(c *call) { c.unpack(first(c.operands), c.get("-d")) })}},
		"7z 7za 7zz":      program{words: true, does: verbs{"l t": reading, "a u": when{"-sdel", ReasonRecursiveDelete, custom(zip)}}},
		"jar":             mentions{"t tf tvf", looks, runs},

		"gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd lz4 pigz": program{writes: "-o", does: when{"-c --stdout -l -t", reading, writing}},
	}
}

func isLoopback(url string) bool {
	if _, rest, ok := strings.Cut(url, "://"); ok {
		url = rest
	}
	authority, _, _ := strings.Cut(url, "/")
	host := strings.TrimSuffix(strings.TrimRight(strings.TrimSuffix(authority, hole), "0123456789"), ":")
	return among(authority, "127.0.0.1 0.0.0.0") || among(host, "localhost 127.0.0.1 0.0.0.0 [::1]")
}

// request judges an HTTP request. Trying out a server on this machine is
// everyday work; sending anything to another is not.
func (c *call) request(urls []string, sends bool, method string) {
	method = strings.ToUpper(method)
	changes := sends || method != "" && !among(method, "GET HEAD OPTIONS")
	c.result.out = download
	for _, url := range urls {
		switch file, isFile := strings.CutPrefix(url, "file://"); {
		case isFile:
			c.touch(reading, file)
		case fits(url, "*169.254.169.254* *metadata.google.internal*"):
			c.flag(ReasonCredentials)
		case method == "DELETE":
			c.flag(ReasonRemoteChange)
		case isLoopback(url) && changes:
			c.note(Network, "")
		case isLoopback(url):
		case changes || hasHole(strings.Join(c.args, "")):
			c.flag(ReasonUpload)
		}
	}
}

func curl(c *call) {
	if c.has("-K --config --unix-socket") {
		c.flag(ReasonDynamic)
	}
	for _, data := range c.all(curlData + " -H --header") {
		if before, file, ok := strings.Cut(data, "@"); ok && (before == "" || strings.HasSuffix(before, "=")) {
			c.touch(reading, file)
		}
	}
	urls := append(c.all("--url"), c.operands...)
	c.request(urls, c.has("-T --upload-file") || c.has(curlData) && !c.has("-G --get"), c.get("-X --request"))
	names := c.all("-o --output")
	if c.has("-O --remote-name") {
		for _, url := range urls {
			names = append(names, path.Base(url))
		}
	}
	for _, name := range names {
		c.save(absolute(name, cmp.Or(c.get("--output-dir"), ".")), download)
	}
}

func wget(c *call) {
	c.request(c.operands, c.has("--post-data --post-file --body-data --body-file"), c.get("--method"))
	if c.has("-O --output-document") {
		c.save(c.get("-O --output-document"), download)
	} else if !c.has("--spider") {
		for _, url := range c.operandsOr("index.html") {
			c.save(inside(cmp.Or(c.get("-P --directory-prefix"), "."), url), download)
		}
	}
}

func httpie(c *call) {
	program{values: "-a --auth", writes: "-o --output", does: looks}.apply(c)
	method, words := "", c.operands
	if among(strings.ToUpper(first(words)), "GET HEAD POST PUT PATCH DELETE") {
		method, words = words[0], words[1:]
	}
	url := first(words)
	if strings.HasPrefix(url, ":") {
		url = "localhost" + url
	}
	c.request([]string{url}, len(words) > 1 || c.in.text != "", method)
}

func rsync(c *call) {
	if len(c.operands) < 2 || c.has("-n --dry-run") && !c.has("-e --rsh") {
		return
	}
	last := len(c.operands) - 1
	sources, target := c.operands[:last], c.operands[last]
	mentions{"*:*", ReasonUpload, looks}.apply(c)
	c.touch(readingTree, sources...)
	if c.has("--remove-source-files") {
		c.touch(deletingTree, sources...)
	}
	switch {
	case strings.Contains(target, ":"):
	case !c.has("--del --delete --delete-before --delete-during --delete-delay --delete-after --delete-excluded"):
		c.touch(writing, target)
	case strings.HasSuffix(sources[0], "/") || path.Base(sources[0]) == ".":
		c.touch(deletingTree, target)
	default:
		c.touch(deletingTree, inside(target, sources[0]))
	}
}

func tar(c *call) {
	if len(c.args) > 0 && !strings.HasPrefix(c.args[0], "-") {
		// In the old style, the letters' values follow in order.
		var args []string
		rest := c.args[1:]
		for _, letter := range c.args[0] {
			if args = append(args, "-"+string(letter)); strings.ContainsRune("fCTX", letter) {
				args, rest = append(args, first(rest)), after(rest, 1)
			}
		}
		c.args = append(args, rest...)
	}
	program{values: "-f --file -C --directory --exclude --strip-components", reads: "-T -X",
		commands: "-I --use-compress-program --to-command", does: looks}.apply(c)
	archive, dir := c.get("-f --file"), cmp.Or(c.get("-C --directory"), ".")
	if c.has("--checkpoint-action -P --absolute-names") {
		c.flag(ReasonDynamic)
	}
	switch {
	case c.has("-c --create -r --append -u --update --delete"):
		c.touch(writing, archive)
		c.chdir(dir)
		when{"--remove-files", deletingTree, readingTree}.apply(c)
	case c.has("-x --extract --get") && !c.has("-O --to-stdout"):
		c.unpack(archive, dir)
	default:
		c.touch(reading, archive)
	}
}

// unpack remembers where a downloaded archive's files went.
func (c *call) unpack(archive, dir string) {
	c.touch(reading, archive)
	dir = cmp.Or(dir, ".")
	if c.in.downloaded || c.content(c.follow(c.abs(archive))).downloaded {
		c.save(dir, download)
	} else {
		c.touch(writing, dir)
	}
}

func zip(c *call) {
	c.touch(writing, first(c.operands))
	skip{1, when{"-m --move", deletingTree, readingTree}}.apply(c)
}
