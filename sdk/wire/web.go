package wire

var WebLink = method[None, Link]("web.link", "Makes a link that lets a browser into the host's page. It works once.")

type Link struct {
	URL       string `json:"url" doc:"Ends in #code=CODE. Add &cwd=FOLDER to choose where new sessions work."`
	ExpiresIn int    `json:"expires_in_seconds"`
}
