package policy

import (
	"slices"
)

func cloudPrograms() family {
	remote := ReasonRemoteChange
	secrets := mentions{"secret secrets secret/* secrets/* *,secret*", ReasonCredentials, looks}
	return family{
		"kubectl oc": program{values: "-n --namespace --context --kubeconfig -o --output -l -c", needs: clusterAccess, does: verbs{
			"describe logs top explain version api-resources api-versions cluster-info diff events wait kustomize": looks,

			"get":     secrets,
			"delete":  when{"--dry-run", looks, ReasonDestroyData},
			"auth":    verbs{"can-i whoami": looks},
			"rollout": verbs{"status history": looks, otherVerb: remote},
			"config":  verbs{"current-context get-contexts get-clusters view": when{"--raw --flatten", ReasonCredentials, looks}, otherVerb: ReasonWriteOutside},
			otherVerb: when{"--dry-run", looks, remote},
		}},
		"helm": program{values: "-n --namespace --kube-context", needs: clusterAccess, does: verbs{
			"list ls status history show search get lint template env": looks,

			"dependency dep package create": edits,
			"repo":                          verbs{"list": looks, otherVerb: ReasonWriteOutside},
			"push":                          ReasonPublish,
			otherVerb:                       when{"--dry-run", looks, remote},
		}},
		"kustomize": verbs{"build": looks, "edit": edits},
		"terraform tofu terragrunt": program{dir: "-chdir", words: true, needs: cloudAccess, does: verbs{
			"show output validate graph providers version": looks,

			"init plan fmt get": edits,
			"destroy":           ReasonDestroyData,
			"state workspace":   verbs{"list show": looks, otherVerb: remote},
			otherVerb:           remote,
		}},
		"aws": program{values: "--profile --region --output --query --endpoint-url", needs: cloudAccess, leading: true, does: custom(aws)},

		"gcloud az gsutil doctl oci fly flyctl heroku vercel netlify wrangler firebase railway supabase pulumi cdk sam " +
			"serverless sls eksctl rclone s3cmd kind minikube vagrant argocd flux": program{needs: cloudAccess, does: custom(cloudCommand)},
	}
}

const secretWords = "*secret* *token* *password* *credential* auth login keys keyvault env config:get decrypt"

func aws(c *call) {
	c.leading = false
	c.parse()
	service, operation := first(c.operands), first(after(c.operands, 1))
	switch {
	case fits(operation, secretWords) && !fits(operation, "list-* describe-*"), c.has("--with-decryption"), service == "configure" && operation != "list":
		c.flag(ReasonCredentials)
	case !fits(operation, "describe-* list-* get-* head-* filter-* validate-* ls list tail scan query wait help") || operation == "get-object":
		c.flag(ReasonRemoteChange)
	}
}

// cloudCommand judges the many tools that are spelled "noun noun verb name".
func cloudCommand(c *call) {
	const reads = "list ls describe show get get-value status logs info whoami version preview synth diff validate read"
	const changes = "delete destroy rm rb remove purge create deploy up update set add apply reset stop restart run ssh cp mv sync scale"
	switch {
	case anyAmong(c.operands, changes) || !anyAmong(c.operands, reads):
		c.flag(ReasonRemoteChange)
	case slices.ContainsFunc(c.operands, func(word string) bool { return word != "auth" && fits(word, secretWords) }):
		c.flag(ReasonCredentials)
	}
}
