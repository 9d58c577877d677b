// Commit fce7e4e, bundled by `npm run record-release`. Do not edit.
var Eo=Object.defineProperty;var $t=(e,t)=>{for(var n in t)Eo(e,n,{get:t[n],enumerable:!0})};var x=class extends Error{name="ConfigError";code="TICKGUARD_CONFIG"},A=class extends Error{name="StoreError";code="TICK\
GUARD_STORE";kind;constructor(t,{kind:n="unavailable",cause:r}={}){super(t,r?{cause:Ze(r)}:{}),this.kind=n}},Ie=class extends Error{name="\
LeaseLostError";code="TICKGUARD_LEASE_LOST"},Qe=class extends Error{name="UnfinishedTickError";code="TICKGUARD_UNFINISHE\
D_TICK";outcome;constructor(t){super(`${t.message} This call fails, since the tick is not known to have succeeded.`),this.
outcome=t}};function Ze(e,t=3){let n=e instanceof Error?e:new Error(String(e)),{name:r,code:o,cause:s}=n,a=n.message.replace(
/(\n|, command was).*/s,"").replace(/(Bearer ).*|(\/\/)\S*@|(\?\w+=)\S*/g,"$1$2$3\u2026").slice(0,300);return a===n.message&&
Object.getOwnPropertyNames(n).every(i=>/^(name|code|kind|message|stack)$/.test(i))?n:Object.assign(new Error(a,s&&t?{cause:Ze(
s,t-1)}:{}),{name:r,code:o})}var V=e=>new A(`The row "${e}" is not tickguard's, so it was left alone. Use another namesp\
ace or name, or remove the row.`,{kind:"unreadable"}),Ao=e=>typeof e=="string"?JSON.stringify(e.slice(0,60)):Object(e)===
e&&!(e instanceof Date)?`a value of type ${typeof e}`:String(e),S=(e,t,n)=>new x(`${e} must be ${n}, but got ${Ao(t)}.`);function Te(e,t){let n=new Set;return{emit(r){for(let o of e){let s=(async()=>o(r))().catch(()=>{}).then(()=>n.delete(s));
n.add(s)}},async flush(r){n.size&&await new Promise(o=>{let s=t.after(r,o);Promise.all(n).then(s).then(o)})}}}var et=256,Ro=64,$e=e=>new TextEncoder().encode(e).length,vo=(e,t)=>/^[^\p{Cc}\p{Cs}]+$/u.test(e)&&$e(e)<=t,P=(e,t=et)=>(n,r)=>{
let o=typeof n=="string"?n.trim().normalize():"";if(vo(o,t))return o;throw S(r,n,`text such as "${e}", of 1 to ${t} byte\
s with no control characters`)},fe=P("sync-stock"),tt=P("prod",Ro),de=(e,t)=>{let n=Number.isSafeInteger(e)?String(e):e;
if(typeof n=="string"&&n!==n.trim())throw S(t,e,"text with no spaces around it");return P("tenant-42")(n,t),n};function j(e,t,n,r){
return(r?[e,t,n,r]:[e,t,n]).map(encodeURIComponent).join("/")}var Oo=16384;function nt(e){try{let t=JSON.stringify(e);if($e(t)<=Oo)return JSON.parse(t)}catch{}throw new x("A checkpoi\
nt must be JSON of at most 16 KB, such as { page: 2 }.")}var he=e=>new Ie(`Stop ${e}: this run does not hold the lease, and another run may have started. Check run.fence in writ\
es.`);function rt({subject:e,host:t,latestAt:n,capMs:r,leaseMs:o,marginMs:s,abortAt:a,heartbeat:i=0,renewMs:c,limit:u,emit:d},{
startedAt:m,expiresAt:l},f){let p=m+r,h=new AbortController,y=new AbortController,w=y.signal,g,k,b,L=C=>Math.min(C-n()-s,
a-t.now()),T=()=>{let C=l<p&&t.now()+s<a?"its lease could not be renewed. Check the store, and that the job does not blo\
ck the event loop":"its time is about to end. Raise lockAtMostFor or the platform's timeout, or do less in one run";h.abort(
new Ie(`Stop ${e}: ${C}.`))},D=C=>{k?.(),L(l)>0?k=t.after(L(l),T):T(),l<p&&(b=t.after(C,M))},M=async()=>{let C=t.now()+i;
try{let E=await f({...u(c),signal:w});if(w.aborted)return;if(E<=n())return N();l=E,d({type:"renewed",expiresAt:new Date(
E)})}catch(E){if(w.aborted)return;d({type:"store-error",operation:"renew",error:E})}return D(C-t.now())},F=()=>{k?.(),b?.(),
y.abort(e)},N=()=>(g||(F(),g=he(e),h.abort(g),d({type:"lease-lost",error:g})),g);return D(l-n()-o+i),{signal:h.signal,deadline:new Date(
t.wallNow()+L(p)),lose:N,stop:F,stopped:w}}var gn=1;function ot(e,t,n){let r;try{r=JSON.parse(e)}catch{}if(r&&r.tickguard>gn)throw new A(`The row "${t}" has the ne\
wer format ${r.tickguard}. Upgrade tickguard.`,{kind:"unreadable"});if(r?.tickguard!==gn||!n(r))throw V(t);return r}var _e=10,Mo=({fence:e,runs:t,lease:n})=>e>=0&&Array.isArray(t)&&t.every(Array.isArray)&&(!n||n.expiresAt>0),Co=([e,t,n,
r,o,s,...a])=>({token:e,result:t===1?"succeeded":t,startedAt:n,durationMs:r,attempt:o,tick:s===null?void 0:n-s,rest:a}),
Do=({token:e,result:t,startedAt:n,durationMs:r,attempt:o,tick:s,rest:a=[]})=>[e,t==="succeeded"?1:t,n,r,o,s?n-s:null,...a],
oe={decode(e='{"tickguard":1,"fence":0,"runs":[]}',t){let n=ot(e,t,Mo);return{...n,runs:n.runs.map(Co)}},encode:e=>JSON.
stringify({...e,runs:e.runs.map(Do)}),neededUntil:({pausedAt:e,progress:t,lease:n,holdUntil:r=0,idleUntil:o=0})=>e||t?1/0:
Math.max(n?.expiresAt??0,r,o)};var Le=6e4,No=45e3,_t=(e,t)=>Math.max(e+1,Math.round(t.latest*1e3)),se=({lease:e},t)=>e&&t.earliest<e.expiresAt?e:void 0,
st=(e,t)=>t?e+t:void 0,Fe=(e,t)=>e.succeeded===t||e.runs.some(n=>n.tick===t&&n.result==="succeeded");function Ft({watermark:e,
runs:t,lease:n},r){return r?r===e?.tick?e.attempts:[n,...t].find(o=>o?.tick===r)?.attempt??0:0}function Po(e,t){let n=[e.
succeeded,...e.runs.map(r=>r.result==="succeeded"?r.tick:void 0)];return Math.max(0,...n.map((r=0)=>r<t?r:0))||void 0}function Io(e,{
tick:t,maxAttempts:n,maxLegs:r}){let{lease:o,runs:s,progress:a}=e,i=o??s[0];if(a&&i&&(t??1/0)>=(i.tick??0)){let u=!o&&s[0]?.
result==="continued",d=a.legs>=r||!u&&i.attempt>=n,m=i.attempt+(u?0:1);if(!d||t&&t===i.tick)return{tick:i.tick,attempt:m,
progress:a,isNextLeg:u,isSpent:d}}let c=Ft(e,t)+1;return{tick:t,attempt:c,isSpent:c>n}}var Ut=({watermark:e},t=1/0)=>t<(e?.
tick??0);function $o(e,{tick:t},n,r){let o=e.reopened?.includes(t??0),s=e.progress?n.progress&&n.tick===t:o;if(e.pausedAt)
return"paused";if(t&&Fe(e,t))return"duplicate";if(se(e,r))return"running";if(Ut(e,t)&&!s)return"superseded";if(n.isSpent&&
!o)return"exhausted";if(r.earliest<Math.max(e.holdUntil??0,e.idleUntil??0)&&!n.isNextLeg)return"too-soon"}function _o(e,{
tick:t,request:n},r,o){if(r==="paused"||r==="duplicate")return!1;if(Ut(e,t))return!0;let{lease:s}=e,a=se(e,o);return Ft(
e,t)>(a&&a.tick===t?1:0)?!0:n?s?.request===n&&(s.tick===t||e.progress)?!a||o.latest-s.startedAt>=No:(!t||!!e.progress)&&
e.failedRequest===n:!1}function it(e,t,n,r){let{token:o,startedAt:s,attempt:a,tick:i}=t,c={token:o,result:n,startedAt:s,
durationMs:Math.max(0,r-s),attempt:a,tick:i},u={...e,lease:void 0,runs:[c,...e.runs].slice(0,_e)};if(n!=="succeeded")return{
...u,failedRequest:n==="continued"?void 0:t.request};let d=i&&i<=(e.watermark?.tick??0);return{...u,failedRequest:void 0,
progress:void 0,succeeded:d?Math.max(i,e.succeeded??0):e.succeeded}}function kn(e,t,{tick:n,attempt:r,progress:o},s){let{
token:a,holder:i,request:c,cron:u}=t,d=s.latest,m={token:a,holder:i,request:c,tick:n,attempt:r,startedAt:d,expiresAt:d+t.
leaseMs},l=_t(e.fence,s),f=(n??0)>s.latest+Le&&n!==e.watermark?.tick,p=Math.max(r,Ft(e,n)),h={...e,fence:l,lease:m,holdUntil:st(
d,t.lockAtLeastFor),idleUntil:st(m.expiresAt,t.idleAtLeastFor),watermark:!n||f||Ut(e,n)?e.watermark:{tick:n,attempts:p,cron:u},
progress:o,reopened:e.reopened?.filter(w=>w!==n),schedule:t.schedule??e.schedule},y=Po(e,n??s.latest+Le);return{next:h,result:{
lease:m,fence:l,lastSucceededTick:y,progress:o,ahead:f,state:e}}}function Sn(e,t,n){let{lease:r}=e;if(r?.token===t.token)
return kn(e,t,{...r,progress:e.progress},n);let o=Io(e,t),s=$o(e,t,o,n);if(s)return{result:{reason:s,unfinished:_o(e,t,s,
n),state:e}};let a=r?it(e,r,"abandoned",r.expiresAt):e;return kn(a,t,o,n)}var at=({lease:e},{token:t})=>e?.token===t?e.expiresAt:
0;function bn(e,t,n){let{lease:r}=e,o=at(e,t);if(!r||o<=n.latest)return{result:0};let s=Math.max(o,Math.min(n.latest+t.leaseMs,
r.startedAt+t.capMs));return{next:{...e,lease:{...r,expiresAt:s},idleUntil:st(s,t.idleAtLeastFor)},result:s}}var xn=(e,t,n)=>at(
e,t)?{next:{...e,progress:n},result:!0}:{result:!1};function Tn(e,t,{result:n,progress:r=e.progress,endedAt:o,inTime:s}){
let{lease:a,runs:i,watermark:c}=e,u=st(o,t.idleAtLeastFor);if(a?.token===t.token){let l=it({...e,progress:r,idleUntil:u},
a,n,o);return r&&r.legs>=t.maxLegs&&a.tick&&a.tick===c?.tick&&(l.watermark={...c,attempts:Math.max(t.maxAttempts,a.attempt)}),
{next:l,result:"released"}}let d=i.find(({token:l})=>l===t.token);return d?d.result==="abandoned"?{result:"lost"}:!a&&d===
i[0]&&(u??0)>(e.idleUntil??0)?{next:{...e,idleUntil:u},result:"released"}:{result:"released"}:{result:i.length>=_e&&s?"u\
nconfirmed":"lost"}}var Fo=3;async function Ln(e){let t=e.limit();for(let n=0;n<Fo;n++){let r=await e.update((o,s)=>(e.vet?.(o,e,s),Sn(o,e,s)),
t);if("reason"in r||r.lease.expiresAt-e.latestAt()>e.marginMs)return r}throw new A("The store takes longer to answer tha\
n the lease lasts. Raise lockAtMostFor or heartbeat.")}function En(e,{lease:t,progress:n}){let{host:r,latestAt:o,update:s,
limit:a,emit:i}=e,c=r.now(),{signal:u,deadline:d,lose:m,stop:l,stopped:f}=rt(t?e:{...e,latestAt:()=>r.now()},t??{startedAt:c,
expiresAt:c+e.capMs},y=>s((w,g)=>bn(w,e,g),y)),p,h=async(y,w)=>{try{if(t&&await s(y,{...a(),signal:f},w)&&!f.aborted)return}catch(g){
if(!f.aborted)throw g}throw t&&!f.aborted?m():he(e.subject)};return{signal:u,deadline:d,assertHeld:()=>h(y=>({result:at(
y,e)>o()}),!0),async save(y){let w={checkpoint:nt(y),legs:n?.legs??0},g=()=>h(k=>xn(k,e,w));return p=p?p.then(g,g):g(),p},
async end(y,w){if(l(),!t)return"none";let g=r.now(),k=o(g),b=a(),L=()=>s(D=>Tn(D,e,{result:y,progress:w,endedAt:o(g),inTime:!u.
aborted}),b),T="unconfirmed";try{T=await L(),T==="released"&&o(g)>k&&await L()}catch(D){i({type:"store-error",operation:"\
release",error:D})}return T==="lost"&&m(),T}}}var Uo=100;function ie(e,t){if(typeof e!="string")return typeof e=="number"?e:NaN;let n=e.trim().toLowerCase();return/^\d+$/.
test(n)?Number(n):t&&n.length<=Uo?t(n):NaN}function R(e,t,n=[],r=""){let o={};for(let[s,a]of Object.entries(typeof t=="o\
bject"?{...t}:{})){if(!Object.hasOwn(e,s))throw new x(`Unknown option "${r}${s}". Use one of ${Object.keys(e).join(", ")}\
.`);a!==void 0&&(o[s]=e[s]?.(a,r+s))}for(let s of n)o[s]??=e[s]?.(void 0,r+s);return o}var ae=(...e)=>(t,n)=>{let r=e.find(
o=>o===String(t).trim().toLowerCase());if(r)return r;throw S(n,t,`"${e.join('" or "')}"`)},Ee=(e,t)=>ae("true","false")(
e,t)==="true",Ue=(e,t)=>{let n=ie(e);if(Number.isSafeInteger(n)&&n>0)return n;throw S(t,e,"a whole number above 0, such \
as 3")};function H(e,t,n="a function"){if(typeof e=="function")return e;throw S(t,e,n)}var He=e=>(t,n)=>{if(typeof t=="f\
unction")return(...o)=>e(t(...o),n);let r=e(t,n);return()=>r};var I=1e3,O=6e4,$=864e5,Ho=36500*$,qo=[[/^(ms|msecs?|millis(econds?)?)$/,1],[/^s(ec(ond)?s?)?$/,I],[/^m(in(ute)?s?)?$/,O],
[/^h((ou)?rs?)?$/,60*O],[/^d(ays?)?$/,$],[/^w((ee)?ks?)?$/,7*$]],Ko=/^p\s*((?:[\d.\s]+[wd])*)\s*(?:t((?:[\d.\s]+[hms])+))?$/,
Jo=/\s*(\d*\.?\d+)\s*([a-z]+)(?:,? and |,)?/gy;function Bo(e){let t=0;return e.replace(Ko,"$1$2").replace(Jo,(r,o,s)=>(t+=
Number(o)*(qo.find(([a])=>a.test(s))?.[1]??NaN),""))||!/\d/.test(e)?NaN:t}function X(e,t){let n=ie(e,Bo);if(n>=0&&n<=Ho)
return Math.round(n);throw S(t,e,'a duration such as "30s", "1h30m", "PT5M" or 30000 (milliseconds), up to 36500d, with \
no months or years')}function G(e,t){let n=X(e,t);if(n>0)return n;throw S(t,e,'longer than 0, such as "30s"')}var Go=(e,t)=>P("0 3 * * *")(typeof e=="string"?e.replace(/\s+/g," "):e,t),zo={cron:Go,dialect:ae("unix","quartz","cloud\
flare","eventbridge"),timeZone:P("UTC"),fixedRate:G,fixedDelay:G},Ae=(e,t)=>{let n=R(zo,typeof e=="string"?{cron:e}:e,[],
`${t}.`),{cron:r,fixedRate:o,fixedDelay:s,dialect:a,timeZone:i}=n;if(r?!o&&!s:!o!=!s&&!a&&!i)return n;throw S(t,e,'one o\
f "0 3 * * *", { cron, dialect, timeZone }, { fixedRate } and { fixedDelay }')};var q="default",ce=(e,t)=>{let n=e;if(typeof n?.read=="function"&&typeof n.swap=="function")return n;throw new x(`${t} m\
ust be a store, such as dynamoDbStore(client, { table }) or memoryStore().`)},jo=(e,t)=>[e].flat().map(n=>H(n,t)),qe={store:ce,
namespace:tt,storeTimeout:G,retainFor:G},ye={lockAtMostFor:G,lockAtLeastFor:X,idleAtLeastFor:X,heartbeat:(e,t)=>e===!1?0:
G(e,t),abortBefore:G,maxAttempts:Ue,schedule:Ae,onStoreError:ae("throw","run"),maxLegs:Ue,onContinue:H,missedTicks:(e,t)=>H(
e,t,"catchUp()")},ct={...qe,holder:P("worker-1"),onEvent:jo,...ye};function Y(e){let{name:t="",key:n="",lockAtMostFor:r=1/0,
lockAtLeastFor:o=0,heartbeat:s,abortBefore:a=0}=e,i=$e(t+n);if(i>et)throw S("name and key",i,`at most ${et} bytes togeth\
er`);if(o>r)throw S("lockAtLeastFor",o,`at most lockAtMostFor (${r} ms)`);let c=Math.min(r,2*(s||1/0));if(a>=c)throw S("\
abortBefore",a,`below lockAtMostFor and twice heartbeat (${c} ms)`)}var Yo=1e11,Wo=1e14,Vo=/^(\d{4}-\d\d-\d\d|[\w, ]*[a-z]{3}[\d, ]* \d{4},?)[t ]+(\d+:[\d:.]+) *(z|utc|gmt|(?:gmt)?[+-][\d:]+)( \(.*)?$/;
function Xo(e){let[,t="",n,r]=Vo.exec(e)??[],o=Number(/\b\d\d?(?![\d-])/.exec(t));return new Date(`${t} 0:00 z`).getUTCDate()===
o?Date.parse(`${t} ${n} ${r}`):NaN}function z(e,t){let n=ie(e instanceof Date?e.getTime():e,Xo);if(n>=Yo&&n<Wo)return Math.
floor(n);throw S(t,e,'a Date, epoch milliseconds (not seconds) such as 1767225600000, or a time with a zone such as "202\
6-01-01T00:00:00Z"')}var _=(e=0)=>new Date(e).toISOString(),Q=e=>e?new Date(e):void 0;async function An(e,t,n,r){let{host:o,holder:s,subject:a,maxLegs:i,emit:c}=e,{end:u,...d}=En(e,t),{fence:m=0,lease:{attempt:l=1}={},
progress:{checkpoint:f,legs:p=0}={}}=t;t.ahead&&c({type:"warning",code:"tick-ahead",message:"The tick is over a minute a\
head of the store's clock, so it does not supersede earlier ticks."}),c({type:"started",attempt:l,fence:m,holder:s});let h=o.
now(),y,w,g=T=>(y={checkpoint:nt(T),legs:p+1},{status:"continued"}),k=async(T,D)=>{let M=Math.round(o.now()-h),F=await u(
T,w);return c({type:"finished",result:T,attempt:l,fence:m,durationMs:M,lease:F,error:D}),F},b;try{let T=Q(t.lastSucceededTick);
if(b=await r({...n,...d,attempt:l,fence:m,lastSucceededTick:T,checkpoint:f,continueLater:g}),w=y,w&&w.legs>=i)throw new x(
`${a} has used its maxLegs of ${i}. Raise it, or do more in one run.`)}catch(T){throw await k("failed",T),T}let L=await k(
w?"continued":"succeeded");if(!w)return{status:"ran",value:b,lease:L};if(L!=="released")throw he(a);return{status:"conti\
nued"}}var Ke={now:()=>performance.now(),wallNow:()=>Date.now(),after(e,t){let n,r=o=>{n=o>2147483647?setTimeout(()=>r(o-2147483647),
2147483647):setTimeout(t,Math.max(0,o))};return r(e),()=>clearTimeout(n)},randomId:()=>btoa(String.fromCharCode(...crypto.
getRandomValues(new Uint8Array(9))))},Ht=Symbol.for("tickguard.host"),W=e=>e[Ht]??Ke;var Qo=25;function Je(e,{startedAt:t,timeoutMs:n,signal:r},o){return new Promise((s,a)=>{let i=t+n-e.now(),c=n/4,u=new AbortController,
d=0,m=0,l,f=!1,p,h=()=>{f=!0,p?.(),k(),r?.removeEventListener("abort",y),d&&u.abort()},y=()=>{h();let b=`The store did n\
ot answer within ${n} ms${l?` (${Ze(l)})`:""}. Check the store and its address, or raise storeTimeout.`;a(new A(b,{cause:l}))},
w=b=>{p?.(),p=e.after(b,g)},g=async()=>{w(c),d++;try{s(await o(u.signal))}catch(b){if(f)return;if(l=b,b instanceof A&&b.
kind!=="unavailable")a(b);else return w(Math.min(Qo*2**m++,c))}finally{d--}h()},k=e.after(i,y);r?.addEventListener("abor\
t",y),i>0&&!r?.aborted?g():y()})}var qt=400*$,Zo=2;function Z({store:e,retainFor:t=qt},n,r){let o=W(e),s,a=1/0,i=(u=o.now())=>Math.round(u+a),c=(u,d)=>Je(
o,u,async m=>{let l=o.now(),f=await d(m),p=f.time.earliest>i()+Zo;return a=Math.min(p?1/0:a,f.time.latest-l),f});return{
host:o,latestAt:i,async update(u,d,m){let l=!m&&s||await c(d,p=>e.read(n,{signal:p})),f=l!==s;for(;;){s=l;let{earliest:p,
latest:h}=l.time,y={earliest:p,latest:Math.max(p,f?Math.min(h,i()):i())},{next:w,result:g}=u(r.decode(l.row?.state,n),y);
if(!w)return g;let k=Math.max(y.latest,r.neededUntil(w))+t,b={rev:o.randomId(),state:r.encode(w),deleteAt:k<1/0?k:void 0},
L=l.row?.rev;if(l=await c(d,T=>e.swap(n,L,b,{signal:T})),f=!0,l.row?.rev===b.rev)return s=l,g}}}}function Rn({reason:e,unfinished:t,state:n},{subject:r,tick:o=0,maxAttempts:s,emit:a}){let{lease:i,watermark:c,holdUntil:u=0,
idleUntil:d=0}=n,m=i??n.runs[0],l=u<d?"idleAtLeastFor":"lockAtLeastFor",f=e==="running"?i?.expiresAt:Math.max(u,d),p={paused:"\
it is paused. Resume it to let it run",duplicate:`tick ${_(o)} has already succeeded. If this is other work, give it its\
 own name or key`,running:`${i?.holder} holds the lease until ${_(f)}. If that run died, heartbeat or a shorter lockAtMo\
stFor frees it sooner`,superseded:`tick ${_(o)} is older than ${_(c?.tick)}, which has started. Check whether its work w\
as done`,exhausted:`tick ${_(o)} has used its maxAttempts of ${s}${n.progress?" or its maxLegs":""}. Check why it failed\
; the next tick runs as usual`,"too-soon":`${l} holds it until ${_(f)}. Shorten that option to run it sooner`},h={reason:e,
message:`Skipped ${r}: ${p[e]}.`,unfinished:t};return e==="too-soon"&&u>d&&m?.tick&&o-m.tick>=u-m.startedAt&&a({type:"wa\
rning",code:"hold-too-tight",message:"The ticks are far enough apart, but the previous one started late. Set lockAtLeast\
For well below the period."}),a({type:"skipped",...h}),{status:"skipped",...h,holder:e==="running"?i?.holder:void 0,until:e===
"running"||e==="too-soon"?new Date(f??0):void 0}}function ue(e,t){let{lockAtMostFor:n,heartbeat:r=0,abortBefore:o,storeTimeout:s=5e3,remainingMs:a=1/0}=t,i=e.now()+a,c=a<
1/0?Math.max(0,Math.round(a))+1e3:0,u=c&&t.kills?Math.min(n??c,c):n??Math.max(9e5,c),d=Math.min(u,r*3||u),m=l=>o?o<l?o:l/
2:Math.min(l/10,1e4);return{capMs:u,leaseMs:d,renewMs:Math.min(s,d),marginMs:m(d),abortAt:i-m(a),limit(l=s){let f=e.now(),
p=f>i?l:Math.max(50,Math.round((i-f)*.75));return{startedAt:f,timeoutMs:Math.min(l,p)}}}}var es=3,ts=100;async function we(e,t){if(Y(e),e.missedTicks)return e.missedTicks(e,t);let{namespace:n=q,name:r,key:o,request:s,
onEvent:a=[],context:i=[]}=e,{tick:c}=e,u=j(n,"job",r,o),d=Z(e,u,oe),m=d.host.randomId(),l=()=>({name:r,key:o,tick:Q(c)}),
{emit:f,flush:p}=Te(a,d.host),h={holder:`request ${s??m}`,maxAttempts:es,maxLegs:ts,...e,...ue(d.host,e),...d,token:m,subject:o?
`"${r}" for "${o}"`:`"${r}"`,emit:y=>f({namespace:n,...l(),runId:m,...y})};try{let y=await Ln(h).catch(k=>{if(!(k instanceof
A)||(h.emit({type:"store-error",operation:"acquire",error:k}),e.onStoreError!=="run"||k.kind!=="unavailable"&&k.kind!=="\
refused"))throw k});if(y&&e.inspect?.(y.state,h),y&&"reason"in y)return Rn(y,h);y&&(c=y.lease.tick);let w=`${u}@${c?_(c):
encodeURIComponent(s??m)}`,g=await An(h,y??{},{...l(),idempotencyKey:w},t);return g.status==="continued"&&await e.onContinue?.(
l(),...i),g}finally{await p(h.limit(2e3).timeoutMs)}}var ns={name:fe,key:de,tick:z,...ye};function vn(e){let t=R(ct,e,["store"]);return Y(t),{async run(n,r){let o={...t,...R(
ns,n,["name"])};return H(r,"The job"),we(o,r)}}}var K="tickguard:",me=e=>({earliest:e,latest:e});function Kt(e,t){let[n,r]=[0,e.length];for(;n<r;){let o=n+r>>>1;e[o]<t?n=o+1:r=o}return n}function On(e){let t=new Map,n=t.
keys(),r;function o(i){let c=t.get(i);if(c){if(e()<(c.deleteAt??1/0))return{rev:c.rev,state:c.state};t.delete(i),r?.splice(
Kt(r,i),1)}}function s(){for(let i=0;i<2;i++){let{done:c,value:u}=n.next();c?n=t.keys():o(u)}}let a=i=>({row:o(i),time:me(
e())});return{read:async i=>a(i),async swap(i,c,u){return o(i)?.rev!==c?a(i):(c===void 0&&s(),t.has(i)||r?.splice(Kt(r,i),
0,i),t.set(i,{...u}),{row:{rev:u.rev,state:u.state},time:me(e())})},async list(i,c){r??=[...t.keys()].sort();let u=Kt(r,
c===void 0?i:`${c}\0`),d=r.slice(u,u+100+1).filter(l=>l.startsWith(i)),m=d.slice(0,100);return{rows:m.flatMap(l=>{let f=o(
l);return f?[{key:l,...f}]:[]}),cursor:d.length>100?m.at(-1):void 0,time:me(e())}}}}var dt=({store:e,storeTimeout:t=5e3})=>({startedAt:W(e).now(),timeoutMs:t}),ut=(e,t)=>Je(W(e.store),dt(e),n=>e.store.read(
t,{signal:n}));function rs(e){try{return decodeURIComponent(e)}catch{return e}}async function os(e,{kind:t,name:n,onlyTenants:r,
describe:o},s){let{store:a,namespace:i=q}=e,c=[i,t,n??""].map(encodeURIComponent).join("/")+(r?"/":""),u=await Je(W(a),dt(
e),m=>a.list(c,s,{signal:m})),d=new Map;for(let{key:m,state:l}of u.rows){let[,,f="",...p]=m.split("/").map(rs);if(n&&f!==
n)continue;let h=o({name:f,key:p.join("/")||void 0,rowKey:m,state:l},u.time);h&&d.set(m,h)}return{items:d,rowCount:u.rows.
length,cursor:u.cursor,time:u.time}}async function*ss(e,t){let n=new Set,r;do{let o=await os(e,t,r);for(let s of o.items.
keys())n.has(s)&&o.items.delete(s),n.add(s);yield o,r=o.cursor}while(r!==void 0)}async function*Jt(e,t){for await(let{items:n}of ss(
e,t))yield*n.values()}var Ge=128,mt=128,Cn=64,lt=60*O,is='{"tickguard":1,"fence":0,"lostBelow":0,"permits":1,"holders":[],"waiters":[]}',Mn=e=>Array.
isArray(e)&&e.every(t=>t?.expiresAt>0),as=({fence:e,lostBelow:t,permits:n,holders:r,waiters:o})=>e>=0&&t>=0&&n>0&&Mn(r)&&
Mn(o),Re={decode:(e,t)=>ot(e??is,t,as),encode:e=>JSON.stringify(e),neededUntil:({fence:e,holders:t,waiters:n})=>Math.max(
Math.ceil(e/1e3),...[...t,...n].map(r=>r.expiresAt))};var Bt=1e4,ve=(e,t)=>e.filter(n=>t.earliest<n.expiresAt),ze=(e,t)=>e.filter(n=>n.token!==t),je=(e,t)=>e.holders.find(n=>n.
token===t),pt=({mode:e})=>e==="read",Gt=(e,t)=>({...e,lostBelow:Math.max(e.lostBelow,...t.map(({fence:n})=>n+1)),holders:e.
holders.filter(n=>!t.includes(n))});function Dn(e,t,n){let{token:r,holder:o,mode:s,permits:a}=t,i=_t(e.fence,n),c={token:r,
holder:o,mode:s,fence:i,startedAt:n.latest,expiresAt:n.latest+t.leaseMs},u=ze(e.holders,r).filter(f=>f.expiresAt<=n.earliest),
{holders:d,lostBelow:m}=Gt(e,u);return{next:{...e,fence:i,lostBelow:e.fence?m:i,permits:a,holders:[...ze(d,r),c],waiters:ze(
ve(e.waiters,n),r)},result:{lease:c}}}var cs=(e,t)=>pt(e)?t.every(pt)&&t.length<Ge:t.length<e.permits;function zt(e,t,n,r){
let{token:o,holder:s,mode:a,permits:i,fair:c}=t,u=ve(e.holders,r),d=u.find(g=>g.token===o);if(d)return d.expiresAt-r.latest>
t.marginMs?{result:{lease:d}}:Dn(e,t,r);let m=ve(e.waiters,r),l=m.find(g=>g.token===o),f=l?m.slice(0,m.indexOf(l)):m,p=(g,k=!!l)=>({
reason:g,holders:u,permits:e.permits,ahead:f.length,placed:k});if(i!==e.permits&&u.length+m.length>0)return{result:p("pe\
rmits-differ")};if(cs(t,[...u,...f]))return Dn(e,t,r);let h=l||c||!pt(t)&&u.some(pt);if(!n||!h||l&&l.expiresAt-r.latest>
Bt/2)return{result:p("held")};if(!l&&m.length>=mt)return{result:p(c?"queue-full":"held")};let y={token:o,holder:s,mode:a,
startedAt:r.latest,...l,expiresAt:r.latest+Bt},w=l?m.with(f.length,y):[...m,y];return{next:{...e,waiters:w},result:p("he\
ld",!0)}}var Nn=(e,t,n)=>({...e,waiters:e.waiters.map(r=>t.includes(r.token)?{...r,expiresAt:Math.max(r.expiresAt,n.latest+
Bt)}:r)});function Pn(e,t,n){return{...e,holders:e.holders.map(r=>r===t?{...t,...n}:r)}}function In(e,t,n){let r=je(e,t.
token);if(!r||r.expiresAt<=n.latest)return{result:0};let o=Math.max(r.expiresAt,Math.min(n.latest+t.leaseMs,r.startedAt+
t.capMs));return{next:Pn(e,r,{expiresAt:o}),result:o}}function $n(e,t,n){let r=je(e,t.token);if(!r)return{result:void 0};
let o={...r,fence:Math.max(r.fence,n)};return{next:{...Pn(e,r,o),fence:Math.max(e.fence,n)},result:o}}function _n(e,{token:t},n=0){
let r={...e,holders:ze(e.holders,t),waiters:ze(e.waiters,t)};return je(e,t)||r.waiters.length<e.waiters.length?{next:r,result:"\
released"}:{result:n<e.lostBelow||n>e.fence?"lost":"released"}}var ft=({holder:e,mode:t,fence:n,startedAt:r,expiresAt:o})=>({holder:e,mode:t,fence:n,startedAt:new Date(r),expiresAt:new Date(
o)});function jt(e,t){let n=ve(e.holders,t).map(ft),r=ve(e.waiters,t).map(({holder:o,mode:s,startedAt:a})=>({holder:o,mode:s,
startedAt:new Date(a)}));return{mode:n[0]?.mode,permits:e.permits,fence:e.fence,holders:n,waiters:r}}function ds(e,t){let n=e.
holders.find(r=>r.fence===t);return n?{next:Gt(e,[n]),result:n}:{result:void 0}}async function Fn(e,t,n){let{store:r,namespace:o=q,
storeTimeout:s,retainFor:a=lt}=e,i=Z({store:r,retainFor:a},j(o,"lock",t),Re),c;return i.update((u,d)=>{let{next:m,result:l}=ds(
u,n);c??=l;let f={freed:c&&ft(c),lock:jt(m??u,d)};return m?{next:m,result:f}:{result:f}},ue(i.host,s?{storeTimeout:s}:{}).
limit())}var qn=10*I,Un=100,Hn=9,us=(e,t)=>{let n=Array.isArray(e)?Array.from(e,(r,o)=>ce(r,`${t}[${o}]`)):[];if(n.length>=3&&n.length<=
Hn&&new Set(n).size===n.length)return n;throw new x(`${t} must be an array of 3 to ${Hn} different stores. For one, use \
store.`)},ms=(e,t)=>{let n=Ue(e,t);if(n<=Ge)return n;throw S(t,e,`at most ${Ge}`)},ls=(e,t)=>{if(e instanceof AbortSignal)
return e;throw S(t,e,"an AbortSignal")},Kn={waitFor:X,lockAtMostFor:ye.lockAtMostFor,heartbeat:ye.heartbeat,abortBefore:ye.
abortBefore,fair:Ee,family:P("order")},ps={...Kn,mode:ae("read","write"),permits:ms,signal:ls},Jn={...qe,stores:us,holder:P(
"worker-1",Cn),onEvent:(e,t)=>[e].flat().map(n=>H(n,t)),...Kn};function Bn(e){if(e===void 0||typeof e=="object")return R(
ps,e);throw S("The lock's options",e,'an object such as { waitFor: "5s" }')}function Yt(e){let{stores:t,mode:n,permits:r,
fair:o}=e;if(Y({...e,onEvent:[]}),n==="read"&&r>1)throw new x('permits cannot go with mode: "read", since readers share \
the lock. Leave one out.');if(t.length!==1){if(r>1)throw new x("permits needs one store: different majorities of stores \
would admit too many holders.");if(o||n==="read"){let s=o?"fair":'mode: "read"';throw new x(`${s} needs one store: each \
of several stores would order the queue differently.`)}}}function ht(e){let t=typeof e=="bigint"||Number.isSafeInteger(e);
return P("order:42")(t?String(e):e,"The lock's name")}function Gn(e){let t=Array.isArray(e)?e:[e];if(!t.length||t.length>
Un)throw S("The number of lock names",t.length,`1 to ${Un}`);return Array.from(t,n=>[String(n),ht(n)])}var ge=class extends Error{name="RefusedError";code="TICKGUARD_REFUSED";reason;constructor(t,n){super(n),this.reason=t}};var zn=(e,t)=>({name:e,state:t.holders.length>0?"held":"free",...t});function jn({name:e,rowKey:t,state:n},r){let o;try{
let a=jt(Re.decode(n,t),r);if(![...a.holders,...a.waiters].flatMap(c=>Object.values(c)).some(c=>c instanceof Date&&Number.
isNaN(c.getTime())))return zn(e,a)}catch(a){a instanceof A&&(o=a)}let s=(o??V(t)).message;return{name:e,state:"unknown",
explanation:s,mode:void 0,permits:1,fence:0,holders:[],waiters:[]}}var fs=({state:e,waiters:t})=>e!=="free"||t.length>0,
Yn={kind:"lock",describe:(e,t)=>[jn(e,t)].find(fs)};async function Wn(e,t){let n=ht(t),r=j(e.namespace??q,"lock",n),{row:o,
time:s}=await ut(e,r);return jn({name:n,rowKey:r,state:o?.state},s)}async function Vn(e,t,n){let r=ht(t),{freed:o,lock:s}=await Fn(
{...e,retainFor:void 0},r,n),[a]=s.holders,i=`Cannot release the lock "${r}"`;if(s.fence===0)throw new ge("unknown",`${i}\
: there is no such lock. Check the name and the namespace.`);if(o||!a)return zn(r,s);let c=`${a.holder} holds it with fe\
nce ${a.fence}, and nobody with ${n}`;throw new ge("replaced",`${i}: ${c}. Look at its status again.`)}var hs=20,Ye={result:void 0},yt=e=>({next:e,result:void 0}),le=(e,t)=>({result:{reason:e,why:t}}),Vt=le("unknown","there\
 is no such job. Check the name, the key and the namespace"),Xt=({fence:e,pausedAt:t})=>e>0||t!==void 0,Xn=(e,t)=>e.pausedAt?
Ye:yt({...e,pausedAt:t.latest}),Qn=(e,t,n)=>e.pausedAt?yt({...e,pausedAt:void 0,resumedAt:t.latest}):Xt(e)||n?Ye:Vt;function ys({
runs:e},t){let n=t?.from.lease,r=e.find(({token:o})=>o===n?.token);return!n||r?.result!=="abandoned"?!1:r.durationMs===t.
to.runs[0]?.durationMs&&r.durationMs<n.expiresAt-n.startedAt}function Zn(e,t){return(n,r,o)=>{let{lease:s,idleUntil:a}=n;
if(!Xt(n))return Vt;if(e!==n.fence){if(ys(n,o)||e<n.fence&&!s&&!t)return Ye;let c=s?`${s.holder} holds the lease with`:"\
the latest run had";return le("replaced",`${c} fence ${n.fence}, not ${e}. Look at its status again`)}let i=n;if(s){let c=Math.
min(r.latest,s.expiresAt),u=a&&c+a-s.expiresAt;i={...it(n,s,"abandoned",c),idleUntil:u}}return t&&(i.holdUntil||i.idleUntil)&&
(i={...i,holdUntil:void 0,idleUntil:void 0}),i===n?Ye:yt(i)}}function ws({runs:e,lease:t},n,r){let o=e.at(-1)??t,s=e.length<
_e?r:0;return o!==void 0&&o.startedAt-s<n-Le}var Wt=({lease:e,runs:t},n)=>[e,...t].find(r=>r?.tick===n)?.token;function gs(e,t,n,r){
let{lease:o,watermark:s}=e,a=`tick ${_(t)}`,i="Check its effects, and run the job with no tick if the work is missing",c=e.
runs.filter(d=>d.tick===t);if(Fe(e,t))return le("succeeded",`${a} has succeeded`);if(se(e,n)?.tick===t)return le("runnin\
g",`${a} is running on ${o?.holder}`);if(o?.tick===t||c.some(({result:d})=>d==="abandoned"))return le("abandoned",`an at\
tempt at ${a} was abandoned, and may have done its work. ${i}`);if(c[0]?.result==="continued")return le("running",`${a} \
has not failed. It is between legs, and the next invocation takes it up`);if(c.length===0&&t>(s?.tick??0))return le("not\
-blocked",`${a} has not started and no later tick has, so it needs no reopening`);if(!(c.length>0?c.at(-1)?.attempt===1:
t!==s?.tick&&ws(e,t,r)))return le("forgotten",`the history no longer shows all of ${a}, which may have done its work. ${i}`)}
function ks({lease:e,runs:t,schedule:n},r){let o=r-r%O;if([e,...t].some(i=>(i?.tick??0)%O>0))return r;let{dialect:s}=Object(
n);return t.find(({tick:i})=>i===o)?.result==="failed"||s==="cloudflare"||s==="eventbridge"?o:r}function er(e,t){return(n,r,o)=>{
let s=ks(o?.from??n,e),{reopened:a=[]}=n;if(!Xt(n))return Vt;let i=o&&Wt(n,s)!==Wt(o.from,s);return a.includes(s)||i&&Wt(
n,s)?Ye:gs(n,s,r,t)??yt({...n,reopened:[...a,s].slice(-hs)})}}import{Cron as bs,CronPattern as xs}from"croner";var nr=["second","minute","hour","day-of-month","month","day-of-week","year"],Ss={unix:{sunday:0,lengths:[5,6],expected:'\
five fields such as "0 3 * * *", or six with the seconds first'},quartz:{sunday:1,lengths:[6,7],expected:'six fields suc\
h as "0 0 3 * * ?", or seven with the year last'},cloudflare:{sunday:1,lengths:[5],expected:'five fields such as "0 3 * \
* *"'},eventbridge:{sunday:1,lengths:[6],expected:'six fields with the year last, such as "cron(0 3 * * ? *)"'}},tr={"@Y\
EARLY":"0 0 1 1 *","@ANNUALLY":"0 0 1 1 *","@MONTHLY":"0 0 1 * *","@WEEKLY":"0 0 * * SUN","@DAILY":"0 0 * * *","@MIDNIGH\
T":"0 0 * * *","@HOURLY":"0 * * * *"};function rr(e,t,n){let{sunday:r,lengths:o,expected:s}=Ss[t],a=e.trim().toUpperCase(),
i=tr[a],c=(i??a).split(/\s*(?<!,\s*)\s(?!\s*,)\s*/).map(k=>k.replace(/\s/g,""));if(!i&&a.startsWith("@"))throw S(n,e,`on\
e of ${Object.keys(tr).join(", ").toLowerCase()}, or ${s}`);if(!i&&!o.includes(c.length))throw S(n,e,`${s} (dialect "${t}\
")`);let u=c.length>5&&t!=="eventbridge",[d="",m="",l="",f="",p="",h="",y="*"]=u?c:["0",...c];if(!i&&t==="eventbridge"&&
f==="?"==(h==="?"))throw S(n,e,"written with ? in one of day-of-month and day-of-week, as EventBridge requires");let w=k=>k===
"?"?"*":k,g={second:d,minute:m,hour:l,"day-of-month":w(f),month:p,"day-of-week":w(h),year:y};if(u&&w(f)!=="*"&&w(h)!=="*")
throw S(n,e,`written with ? in day-of-month or day-of-week, since ${t==="quartz"?"Quartz takes only one":"Spring needs b\
oth to match and Unix cron either"} (Write "MON#1" for the first Monday of a month)`);return{fields:g,sunday:r}}var Ts="JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER".split(" "),Qt="SUNDAY MON\
DAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY".split(" "),Ls=(e,t)=>({second:{min:0,max:59},minute:{min:0,max:59},hour:{
min:0,max:23},"day-of-month":{min:1,max:31,special:/^(LW?|\d+W)$/},month:{min:1,max:12,names:Ts},"day-of-week":{min:t,max:7,
names:Qt,special:new RegExp(`^[${t}-7](L|#\\d)$`)},year:{min:1970,max:2199}})[e];function Es(e,{min:t,max:n,names:r=[],special:o}){
let s=r===Qt,a=r.reduce((f,p,h)=>f.replace(new RegExp(`(?<!\\w)(${p}|${p.slice(0,3)})(?!\\d)`,"g"),`${t+h}`),s&&t===1&&e===
"L"?"SAT":e);if(a==="*"||o?.test(a))return a;let[,i,c,u]=/^(?:\*?(?=\/)|(\d+)(?:-(\d+))?)(?:\/(\d+))?$/.exec(a)??[],d=Number(
i??(u&&t)),m=Number(c??(u?n:i));if(!(Math.min(d,m)>=t&&Math.max(d,m)<=n))throw new RangeError;if(d<=m)return`${d}-${m}/${u??
1}`;let l=s?7:n-t+1;if(t>=1970||Number(u)===0)throw new RangeError;return Array.from({length:m+l-d+1},(f,p)=>(d+p-t)%l+t).
filter((f,p)=>p%Number(u??1)===0).join()}function or({fields:e,sunday:t},n,r,o){let s=Ls(n,t);try{let a=e[n].split(",").
map(c=>Es(c,s)),i=nr.map(c=>c===n?a.join():"*").join(" ");return o(i,{alternativeWeekdays:t===1})}catch{let a=s.names===
Qt?` (${t} is Sunday in this dialect)`:"",i=`* or values, ranges and steps within ${s.min}-${s.max}${a}`;throw S(`The ${n}\
 field of ${r}`,e[n],i)}}function Oe(e,t,n){let r=or(e,t,n,o=>new xs(o)[t]);return[...r.keys()].filter(o=>r[o])}function Zt(e,t,n){
let r=or(e,t,n,(o,s)=>new bs(o,{...s,utcOffset:0}));return o=>r.match(new Date(o))}var As=Date.UTC(2200,0);function sr(e,t){let{fields:n}=e,r=Oe(e,"second",t),o=Oe(e,"minute",t),s=Oe(e,"hour",t),a=Rs(e,t),
i=Oe(e,"month",t),c=n.year==="*"?void 0:Oe(e,"year",t),u=s.flatMap(l=>o.map(f=>l*60+f)),d=(l,f,p)=>{let h=p>0?"find":"fi\
ndLast",y=(b,L)=>l+(b*60+L)*I,w=b=>r[h](L=>(y(b,L)-f)*p>=0),g=r.at(p>0?-1:0)??0,k=u[h](b=>(y(b,g)-f)*p>=0);return k===void 0?
void 0:y(k,w(k)??g)},m=(l,f)=>{for(let p=Math.floor(l/$)*$;p>=-$&&p<As;p+=f*$){let h=new Date(p),[y,w]=[h.getUTCFullYear(),
h.getUTCMonth()];if(!i.includes(w)||c?.includes(y)===!1)p=f>0?Date.UTC(y,w+1,0):Date.UTC(y,w,1);else if(a(p)){let g=d(p,
l,f);if(g!==void 0)return g}}};if(m(0,1)===void 0){let l=n["day-of-month"];throw S(`The day-of-month field of ${t}`,l,`a\
 day that exists in month ${n.month}`)}return{seek:m,fixedTimes:s.length<24&&!n.hour.startsWith("*")&&!n.minute.startsWith(
"*")}}function Rs(e,t){let{"day-of-month":n,"day-of-week":r}=e.fields,o=n.split(",").map(i=>vs(e,i,t)),s=i=>o.some(c=>c(
i)),a=Zt(e,"day-of-week",t);return n==="*"||r==="*"?i=>s(i)&&a(i):i=>s(i)||a(i)}function vs(e,t,n){let r=i=>Zt({...e,fields:{
...e.fields,"day-of-month":i}},"day-of-month",n),[,o,s=""]=/^L-([12]?\d|30)(W?)$/.exec(t)??[];if(!o)return r(t);let a=new Map(
[28,29,30,31].filter(i=>i>+o).map(i=>[i,r(`${i-+o}${s}`)]));return i=>{let c=new Date(i),u=new Date(Date.UTC(c.getUTCFullYear(),
c.getUTCMonth()+1,0)).getUTCDate();return a.get(u)?.(i)??!1}}function tn(e,t){let n='an IANA name such as "Europe/Berlin" or "UTC"';if(/^(utc|gmt)$/i.test(e))return"UTC";if(/^(?![cew]et)[a-z]{3}$/i.
test(e))throw S(t,e,`${n}, since abbreviations are ambiguous`);try{return new Intl.DateTimeFormat("en-US",{timeZone:e}).
resolvedOptions().timeZone}catch{throw S(t,e,n)}}var en=3*$;function Os(e){let t=new Intl.DateTimeFormat("en-US",{timeZone:e,
timeZoneName:"longOffset"}),n=r=>{let[,o,s=0,a=0]=/GMT([+-])(\d+):(\d+)/.exec(t.format(r))??[];return(o==="-"?-1:1)*(Number(
s)*60+Number(a))*O};return r=>{let[o,s]=[r-en,r+en],[a,i]=[n(o),n(s)];for(;a!==i&&s-o>I;){let c=o+Math.floor((s-o)/2/I)*
I;n(c)===a?o=c:s=c}return{at:s,before:a,after:i}}}function ir({seek:e,fixedTimes:t},n,r){if(n==="UTC")return e;let o=Os(
n),s=(i,c)=>{let{at:u,before:d,after:m}=o(i),l=(h,y,w)=>{let g=e((c>0?Math.max(i,y):Math.min(i,w))+h,c);return g!==void 0&&
g-h>=y&&g-h<=w?g-h:void 0};if(d===m)return l(d,-1/0,1/0);let f=t?Math.max(0,d-m):0,p=t&&r&&(e(u+d,1)??1/0)<u+m;return[l(
d,-1/0,u-I),p?u:void 0,l(m,u+f,1/0)].filter(h=>h!==void 0&&(h-i)*c>=0).at(c>0?0:-1)},a=(i,c)=>{let u=s(i,c);return u===void 0||
Math.abs(u-i)<en?u:a(u-c*2*$,c)};return a}function Ms({cron:e,timeZone:t}){let n=t&&tn(t,"schedule.timeZone"),[,r,o=e]=/^(?:cron_)?tz=(\S+)\s+(.*)$/is.exec(e.trim())??
[],s=r&&tn(r,"The zone in schedule.cron");if(s&&n&&s!==n)throw new x(`schedule.cron is in ${s}, but schedule.timeZone is\
 ${n}. Give the zone once.`);return[o,s||n||"UTC"]}function wt(e,{onlyPromised:t=!1}={}){if("fixedDelay"in e)return{kind:"\
fixedDelay",next:()=>{},latest:()=>{}};if("fixedRate"in e)return ar("fixedRate",e.fixedRate);let[n,r]=Ms(e),[,o,s]=/^(cron|rate)\s*\((.*)\)$/is.
exec(n.trim())??[],a=e.dialect??(o?"eventbridge":"unix");if(o&&a!=="eventbridge")throw S("schedule.dialect",a,`"eventbri\
dge" or left out, since only EventBridge writes ${o}(\u2026)`);if(a==="cloudflare"&&r!=="UTC")throw S("schedule.timeZone",
r,'"UTC" or left out, since Cloudflare knows no other');if(o?.toLowerCase()==="rate")return ar("rate",Ds(s??"",e));let i=sr(
rr(s??n,a,"schedule.cron"),"schedule.cron"),c=a==="eventbridge",u=ir(c&&t?{...i,fixedTimes:!0}:i,r,!c),d=m=>Math.floor(m/
I)*I;return{kind:"cron",next:m=>u(d(m)+I,1),latest:m=>u(d(m),-1)}}var Cs={minute:O,hour:60*O,day:$};function Ds(e,{cron:t}){
let[,n,r=""]=/^\s*(\d{1,6})\s*(minute|hour|day)s?\s*$/.exec(e.toLowerCase())??[],o=Number(n)*(Cs[r]??NaN);if(o>0)return o;
throw S("schedule.cron",t,'a whole number of minutes, hours or days, such as "rate(5 minutes)"')}function ar(e,t){let n=(r,o)=>{
let s=e==="fixedRate"?0:o;return s===void 0?void 0:s+Math.floor((r-s)/t)*t};return{kind:e,latest:n,next:(r,o)=>n(r+t,o)}}var gt=new Map,Ns=200;function Ps(e){let t=Ae(e,"schedule");if("fixedDelay"in t)return{countsFromEnd:!0,dueAfter:s=>s+t.
fixedDelay};let{kind:n,next:r}=wt(t,{onlyPromised:!0});return{countsFromEnd:!1,dueAfter:n==="fixedRate"?(s,a)=>a+(r(s-a)??
0):r}}function cr(e){let t=JSON.stringify(e),n=gt.get(t);if(n!==void 0)return n;try{n=Ps(e)}catch(r){n=r.message}return gt.
size>=Ns&&gt.clear(),gt.set(t,n),n}var dr=[["d",$],["h",60*O],["m",O],["s",I]];function kt(e){let t=dr.findIndex(([,r])=>e>=r);if(t<0)return`${Math.max(0,Math.
round(e))}ms`;let n=e;return dr.slice(t,t+2).flatMap(([r,o])=>{let s=Math.floor(n/o);return n-=s*o,s?[s+r]:[]}).join(" ")}
var Me=e=>_(e).replace(/\.\d+Z$/,"Z"),ur=({name:e,key:t})=>t?`"${e}" for "${t}"`:`"${e}"`;var mr=["stuck","overdue","failing","unknown","ok"],Is=5*I,$s=$,St=({holdUntil:e=0,idleUntil:t=0})=>Math.max(e,t),lr=({startedAt:e,
durationMs:t})=>e+t,_s=({tick:e,attempt:t})=>e?`Attempt ${t} at tick ${Me(e)}`:"The latest run";function Fs({runs:e,watermark:t}){
let n=({tick:r=1/0},o)=>e.slice(o).some(s=>s.tick===t?.tick&&r<(s.tick??0));return e.find((r,o)=>r.result!=="continued"&&
!(r.result==="succeeded"&&n(r,o)))}function Us(e){let t=Fs(e);if(!t)return;if(t.result==="succeeded")return e.lease||e.progress?
void 0:["ok",`It last succeeded at ${Me(lr(t))}.`];let n=t.result==="failed"?"failed":"was abandoned, and may have done \
part of its work";return["failing",`${_s(t)} ${n}.`]}function Hs(e,t){let{lease:n,progress:r,runs:o}=e;if(n&&se(e,t))return[
"ok",`${n.holder} has held the lease for ${kt(t.earliest-n.startedAt)}.`];if(n){let s=kt(t.earliest-n.expiresAt);return[
"stuck",`The lease of ${n.holder} ended ${s} ago with no result, so that run died or hangs.`]}return r&&o[0]?.result==="\
continued"?["ok",`It saved its place after leg ${r.legs}, and waits for the next invocation.`]:o.length===0?["ok","It ha\
s not run yet."]:void 0}function qs(e,t,n){let{schedule:r,watermark:o,pausedAt:s,resumedAt:a=0,runs:i}=e;if(s)return[["o\
k",`It has been paused since ${Me(s)}, and no run starts until it resumes.`]];if(!r)return[["ok","No schedule is known, \
so silence cannot be noticed."]];let c=cr(r);if(typeof c=="string")return[["unknown",`Its schedule cannot be read, so si\
lence cannot be noticed. ${c}`]];let u=e.lease??i[0];if(!u)return[void 0];let d=t.earliest,m=Math.max(u.startedAt+(u.tick?
0:Is),o?.tick??0,a),l=k=>c.dueAfter(k,o?.tick??u.startedAt),f=(k=1/0)=>d>k+n,p=(k=0)=>`due at ${Me(k)}, ${kt(d-k)} ago`;
if(se(e,t)){let k=c.countsFromEnd?void 0:l(m);return[f(k)?["stuck",`One run has kept out every tick since the one ${p(k)}\
.`]:void 0,k]}let h=Math.max(m,"expiresAt"in u?u.expiresAt:lr(u)),y=l(h),w=St(e);if(d<w&&w-h>$s&&f(y))return[["stuck",`${`\
A hold until ${Me(w)} has kept out every tick since the one ${p(y)}.`} If that is a mistake, release the job and clear i\
ts hold.`],y];let g=c.countsFromEnd?Math.max(y??0,w):l(Math.max(h,w));return g===void 0?[["ok","Its schedule has no more\
 ticks."]]:[f(g)?["overdue",`Nothing has started for the tick ${p(g)}.`]:void 0,g]}function pr(e,t,n){let[r,o]=qs(e,t,n),
s=[Hs(e,t),Us(e),r].filter(a=>a!==void 0).sort(([a],[i])=>mr.indexOf(a)-mr.indexOf(i));return{health:s[0]?.[0]??"ok",explanation:s.
map(([,a])=>a).join(" "),nextDue:o}}function Ks({name:e,key:t},n,r,o){let{fence:s,lease:a,pausedAt:i,progress:c,runs:u,schedule:d,reopened:m=[]}=n,l=se(n,r)!==
void 0,{health:f,explanation:p,nextDue:h}=pr(n,r,o);return{name:e,key:t,state:i?"paused":l?"running":"idle",health:f,explanation:p,
nextDue:Q(h),schedule:d,fence:s,lease:a&&{holder:a.holder,fence:s,tick:Q(a.tick),attempt:a.attempt,startedAt:new Date(a.
startedAt),expiresAt:new Date(a.expiresAt),expired:!l},pausedAt:Q(i),heldUntil:!l&&r.earliest<St(n)?new Date(St(n)):void 0,
progress:c&&{tick:Q((a??u[0])?.tick),legs:c.legs},reopened:m.map(y=>new Date(y)),runs:u.map(({result:y,tick:w,attempt:g,
startedAt:k,durationMs:b})=>({result:y,tick:Q(w),attempt:g,startedAt:new Date(k),durationMs:b})),asOf:new Date(r.earliest)}}
function Js({lease:e,runs:t,pausedAt:n,heldUntil:r,progress:o,reopened:s}){let a=e?[e,...t]:t;return[...[e?.expiresAt,n,
r,o?.tick,...s],...a.flatMap(({tick:c,startedAt:u})=>[c,u])].every(c=>!c||!Number.isNaN(c.getTime()))&&t.every(({durationMs:c})=>Number.
isFinite(c))}function nn(e,t,n){let r;try{let o=Ks(e,oe.decode(e.state,e.rowKey),t,n);if(Js(o))return o}catch(o){o instanceof
A&&(r=o)}return{name:e.name,key:e.key,state:"unknown",health:"unknown",explanation:(r??V(e.rowKey)).message,fence:0,reopened:[],
runs:[],asOf:new Date(t.earliest)}}function rn(e,t,n){let r=nn(e,t,n);return r.fence===0&&r.state==="idle"?void 0:r}var Bs={...qe,grace:X},hr=3*O,fr=(e,t)=>{let n=ie(e);if(Number.isSafeInteger(n)&&n>0)return n;throw S(t,e,"the fence tha\
t the status shows, such as 1767225600000000")},We={key:de};function ke(e){if(e===void 0||Object(e)===e)return e;throw S(
"The options",e,'an object such as { key: "tenant-42" }')}var Gs=({grace:e=hr},t)=>({kind:"job",name:t,describe:(n,r)=>rn(
n,r,e)});function zs(e){let{namespace:t=q,grace:n=hr,retainFor:r=qt}=e;function o(a,i){let c=fe(a,"name");return Y({name:c,
key:i}),{name:c,key:i,rowKey:j(t,"job",c,i)}}async function s(a,i,c,u){let d=o(i,c),m=Z(e,d.rowKey,oe),l,{objection:f,after:p,
time:h}=await m.update((y,w)=>{let g=u(y,w,l);return g.next&&(l={from:y,to:g.next}),{...g,result:{objection:g.result,after:g.
next??y,time:w}}},dt(e));if(f)throw new ge(f.reason,`Cannot ${a} ${ur(d)}: ${f.why}.`);return nn({...d,state:oe.encode(p)},
h,n)}return{async status(a,i){let c=o(a,R(We,ke(i)).key),{row:u,time:d}=await ut(e,c.rowKey);return rn({...c,state:u?.state},
d,n)},list:a=>Jt(e,Gs(e,R({name:fe},ke(a)).name)),pause:async(a,i)=>s("pause",a,R(We,ke(i)).key,Xn),resume:async(a,i)=>s(
"resume",a,R(We,ke(i)).key,Qn),async release(a,i){let c={...We,fence:fr,clearHold:Ee},{key:u,fence:d,clearHold:m=!1}=R(c,
ke(i),["fence"]);return s("release",a,u,Zn(d,m))},async retry(a,i){let{key:c,tick:u}=R({...We,tick:z},ke(i),["tick"]);return s(
"retry",a,c,er(u,r))},lockStatus:a=>Wn(e,a),listLocks:()=>Jt(e,Yn),releaseLock:async(a,i)=>Vn(e,a,R({fence:fr},ke(i),["f\
ence"]).fence)}}function yr(e){return zs(R(Bs,e,["store"]))}function wr(e,t){let n=e&&wt(e);if(!n||n.kind==="fixedDelay")throw new x('missedTicks needs a schedule that has ticks, s\
uch as "0 * * * *" or { fixedRate: "1h" }.');let r=n.latest(t,t)??-1/0;if(n.kind==="cron"){let s=t-r<=O?r:t;return{current:t,
next:i=>{let c=n.next(i)??1/0;return c<s?c:t},slackMs:0}}let o=(n.next(r,t)??1/0)-r;return{current:t,next:s=>t-Math.max(
0,Math.ceil((t-s)/o)-1)*o,slackMs:o/2}}function bt(e,t,n,r){let{current:o,next:s,slackMs:a}=n,i=e.watermark?.tick??1/0;if(i>=
o)return o;if(i>r&&!Fe(e,i))return i;let c=s(Math.max(r,i+a));return o>t.latest+Le&&c>t.latest?o:c}var gr=({holdUntil:e=0,
idleUntil:t=0,lease:n},r)=>n?0:Math.max(0,Math.max(e,t)-r.earliest);var js=O+2*I,Ys=1.5,xt=class extends Error{},Ws=(e,t,n)=>new Promise(r=>{let o=()=>{s(),n?.removeEventListener("abort",o),
r()},s=e.after(t,o);n?.addEventListener("abort",o)});async function kr(e,t,{limit:n,maxAge:r}){let{namespace:o=q,name:s,
key:a,tick:i,remainingMs:c,context:u=[],stopping:d}=e;if(e.onStoreError==="run")throw new x('missedTicks cannot go with \
onStoreError: "run", whose ticks it would run a second time.');if(!i)return we(e,t);let m=wr(e.schedule,i),{host:l,update:f}=Z(
e,j(o,"job",s,a),oe),p=ue(l,e),h=l.now()+(c??1/0),y=Te(e.onEvent??[],l),w=l.randomId(),g=()=>({name:s,key:a,tick:new Date(
i)}),k=v=>y.emit({namespace:o,...g(),runId:w,...v}),b=()=>f((v,J)=>({result:{state:v,time:J}}),p.limit(),!0).catch(v=>{throw k(
{type:"store-error",operation:"acquire",error:v}),v}),L=v=>k({type:"warning",code:"catch-up-dropped",message:v}),T=(v,J)=>{
let U=v===i?`Tick ${_(v)} is`:`Ticks ${_(v)} to ${_(i)} are`;k({type:"warning",code:"catch-up-cut",message:`${U} left fo\
r the next invocation: ${J}.`})},D=0,M=0,F=0,N,C=(v,J)=>{if(d?.aborted)return"this one is being stopped";if(D>=n&&v!==i)
return`this one has run its limit of ${n}`;if(J>js)return"lockAtLeastFor or idleAtLeastFor is over a minute. Shorten it \
to catch up";if(l.now()+J+M*Ys>=p.abortAt)return"this one has too little time left"},E=(v,{token:J,tick:U=0},Pe)=>{if(!(v.
lease?.token===J||bt(v,Pe,m,F)>=U))throw N={state:v,time:Pe},new xt},ne=async(v,J)=>(T(v,J),await e.onContinue?.(g(),...u),
{status:"continued"});try{for(;;){let{state:v,time:J}=N??await b();N=void 0;let U=bt(v,J,m,F);if(U<i-r&&(L(`The ticks fr\
om ${_(U)} that are older than maxAge allows will not run.`),F=i-r-1,U=bt(v,J,m,F)),D){let re=gr(v,J),wn=C(U,re);if(wn)return await ne(
U,wn);if(re){await Ws(l,re,d);continue}}let Pe=l.now(),It,B=await we({...e,tick:U,vet:E,remainingMs:h-Pe},re=>(It=re.tick?.
getTime(),t(re))).catch(re=>{if(!(re instanceof xt))throw re});if(B)if(B.status==="ran"){if(It===i)return B;if(B.lease!==
"released")return await ne(U,"the last run may not be recorded");D++,M=Math.max(M,l.now()-Pe)}else{if(B.status==="contin\
ued")return It!==i&&T(U,"the job asked to continue later"),B;if(U===i||B.reason==="paused")return B;if(B.reason==="runni\
ng"||B.reason==="too-soon")return T(U,B.reason==="running"?"another run holds the lease":"a hold has not passed"),B;B.reason===
"exhausted"&&L(`Tick ${_(U)} has failed for good, and is passed over.`),F=U}}}finally{await y.flush(p.limit(2e3).timeoutMs)}}var Vs=10;function Xs(e,t){let n=ie(e);if(Number.isSafeInteger(n)&&n>=2)return n;throw S(t,e,"a whole number of at least\
 2, since each invocation brings one more tick")}function Qs(e,t){if(t)throw new x("missedTicks must be catchUp(), with \
the brackets.");if(e!==void 0&&typeof e!="object")throw S("The options of catchUp",e,"an object such as { limit: 24 }");
let n={limit:Xs,maxAge:G},{limit:r=Vs,maxAge:o=1/0}=R(n,e,[],"catchUp.");return({missedTicks:a,...i},c)=>kr(i,c,{limit:r,
maxAge:o})}var Ve=class extends Error{name="LockTimeoutError";code="TICKGUARD_LOCK_TIMEOUT";busy;constructor(t){super(t.message),this.
busy=t}},Se=e=>`lock ${JSON.stringify(e)}`,Tt=(e,t,n)=>new x(`The ${Se(e)} is in use with permits: ${n}, but this call h\
as permits: ${t}. Give every caller the same number. It can change once nobody holds the lock or waits for it.`);function Zs([
e,...t],n){if(!e)return`is kept for the queue, where ${n} came first`;let r=t.length?` and ${t.length} more`:"",o=`fence\
 ${e.fence}, until ${e.expiresAt.toISOString()} unless renewed`,s=n?`, with ${n} ahead in the queue`:"";return`is held${e.
mode==="read"?" for reading":""} by ${e.holder} (${o})${r}${s}`}function Lt(e,t,n,r){let o=n.holders.map(ft),s={held:`${Zs(
o,n.ahead)}. Gave up after ${r} ms: raise waitFor, or try again later`,"queue-full":`has a full queue of ${mt} waiters. \
Try again later, or leave out fair`,contended:`went to other callers at each try for ${r} ms. Raise waitFor, or try agai\
n later`}[t];return{status:"busy",name:e,reason:t,holders:o,waitedMs:r,message:`The ${Se(e)} ${s}.`}}import{AsyncLocalStorage as ei}from"node:async_hooks";var on,Sr=()=>on?.getStore()?.filter(({holds:e})=>e.length)??[],sn=()=>Sr().flatMap(({holds:e})=>e);async function br(e,t){
let n={holds:e};on??=new ei;try{return await on.run([...Sr(),n],t)}finally{n.holds=[]}}var xr=({id:e})=>sn().find(({request:t})=>t.
id===e);async function Tr({key:e,seat:t,timing:n}){for(let r of new Set(sn().filter(({request:o})=>o.key===e)))if(await t.
holds(r.request.claim.token,n.limit())&&sn().includes(r))return r}function Lr({name:e,claim:t},n){let{mode:r,permits:o}=n.
request.claim;if(r==="read"&&t.mode==="write")throw new x(`This call holds the ${Se(e)} for reading, so it would wait fo\
r itself to write. Take mode: "write" in the outer call, or end that call first.`);if(o!==t.permits)throw Tt(e,t.permits,
o);n.signal.throwIfAborted()}var be=(e=[])=>({reason:"contended",holders:e,permits:1,ahead:0,placed:!1}),an=(e,t)=>(n,r)=>{let{next:o,result:s}=zt(e,
n,r,t);return o||"lease"in s?void 0:s};function ti(e,t,n){let r={...t};return[(s,a)=>(r.startedAt=e.now(),n(s,a)),r]}function Er(e,t,n){
let r=Z(e,t,Re),{host:o,latestAt:s}=r,a=!1,i=!1,c,u=(d,m,l)=>r.update(...ti(o,m,d),l);return{latestAt:s,isTaken:()=>a||i,
look:d=>u((m,l)=>({result:an(m,l)(n,!1)}),d,!0),async take(d,m,l=[],f=!0){let p=m.startedAt+m.timeoutMs,h=0,y=await u((g,k)=>{
let{next:b,result:L}=zt(g,n,d,k);if(b&&(!h++||o.now()<p)){i=!0;let T=Nn(b,l,k);return{next:T,result:{answer:L,sighting:an(
T,k)}}}return a=[...g.holders,...g.waiters].some(({token:T})=>T===n.token),{result:{answer:b?be():L,sighting:an(g,k)}}},
m,f),{answer:w}=y;return h&&(i=!1),"lease"in w&&(c=w.lease.fence),a||="lease"in w||w.placed,y},async raiseFence(d,m){let l=await u(
f=>$n(f,n,d),m);return c=l?.fence??c,l},renew:d=>u((m,l)=>In(m,n,l),d),holds:(d,m)=>u(l=>({result:(je(l,d)?.expiresAt??0)>
s()}),m,!0),async leave(d){let m=o.now()+Math.max(d.timeoutMs,n.leaseMs),l=0,f=await u(p=>{let h=_n(p,n,c);return l++?h.
next&&o.now()>=m?{result:"unconfirmed"}:h:i?{next:p,...h}:h},d);return f!=="unconfirmed"&&(a=i=!1),f}}}var Ar=1/20,ni=2;function Rr(e,t){let n=Math.floor(t.length/2)+1,r=e.wallNow()-e.now(),o=()=>Math.round(e.now()+r),s=(p,h)=>h-
p.latestAt()+o(),a=new AbortController,i=new Set;function c(p,h,y){let w=[],g=[],k=[],b,L=!1;return new Promise((T,D)=>{
let M=()=>{L=!0,b?.(),w.length+g.length>=n?T({yes:[...w],no:[...g],won:w.length>=n}):D(u(k))},F=()=>{if(L)return;let N=w.
length+g.length;N+k.length===p.length||k.length>p.length-n||w.length>=n||g.length>=n?M():N>=n&&y&&(b??=e.after(y,M))};for(let N of p)
N.then(C=>(h(C)?w:g).push(C),C=>k.push(C)).then(F)})}function u(p){let[h]=p,y=`${p.length} of ${t.length} stores failed,\
 and a lock needs ${n}. ${h?.message}`;return new A(y,{kind:h?.kind??"unavailable",cause:h})}async function d(p){let h,y=t.
map(async b=>i.has(b)?p(b).catch(L=>{throw h=L,L}):0),{yes:w,no:g,won:k}=await c(y,Boolean);if(k)return Math.min(...w);if(g.
length>t.length-n)return 0;throw h}async function m(p){a.abort();let h=new AbortController,y=t.map(async w=>{let g=w.isTaken()?
await w.leave({...p,signal:h.signal}):"lost";return i.has(w)?g:"lost"});try{if(!i.size)return"released";let{no:w,won:g}=await c(
y,k=>k==="released");return g?"released":w.filter(k=>k==="lost").length>t.length-n?"lost":"unconfirmed"}finally{await new Promise(
w=>{let g=e.after(p.timeoutMs*Ar,w);Promise.allSettled(y).then(g).then(w)}),h.abort(),i=new Set}}async function l(p){let h=p.
timeoutMs*Ar,{signal:y}=a,w=()=>({startedAt:e.now(),timeoutMs:p.timeoutMs,signal:y}),g=t.map(E=>({seat:E,look:E.look({...p,
signal:y})})),k=await c(g.map(({look:E})=>E),E=>!E,h);if(!k.won)return f(k.no);let b=g.map(({seat:E,look:ne})=>({seat:E,
take:ne.then(async v=>v??(await E.take(!1,w(),[],!1)).answer)})),L=await c(b.map(({take:E})=>E),E=>"lease"in E,h);if(!L.
won)return f(L.no);let T=Math.max(...L.yes.map(E=>"lease"in E?E.lease.fence:0)),D=new Set,M=1/0,F=b.map(async({seat:E,take:ne})=>{
let v="lease"in await ne?await E.raiseFence(T,w()):void 0;if(!(!v||o()>=M))return D.add(E),{...v,startedAt:s(E,v.startedAt),
expiresAt:s(E,v.expiresAt)}}),N=await c(F,E=>E?.fence===T,h);if(!N.won)return be();let C=N.yes.reduce((E,ne)=>E.expiresAt<=
ne.expiresAt?E:ne);return M=C.expiresAt,i=D,{lease:{...C,startedAt:C.startedAt-ni}}}function f(p){let h=({holders:w})=>p.
filter(g=>g.holders[0]?.token===w[0]?.token).length,[y=be()]=p.toSorted((w,g)=>h(g)-h(w));return y.reason==="held"&&h(y)<
n?be(y.holders):y}return{latestAt:o,leave:m,isTaken:()=>t.some(p=>p.isTaken()),async take(p,h){a.abort(),a=new AbortController,
i=new Set;let y=()=>a.abort();h.signal?.addEventListener("abort",y);let w;try{w=await l(h)}finally{h.signal?.removeEventListener(
"abort",y),w||y()}if("lease"in w)return{answer:w,sighting:()=>{}};await m({startedAt:e.now(),timeoutMs:h.timeoutMs});let g=w;
return{answer:w,sighting:()=>g}},renew:p=>d(async h=>{let y=await h.renew(p);return y>h.latestAt()?s(h,y):0}),async holds(p,h){
let y=new AbortController,w={...h,signal:AbortSignal.any(h.signal?[h.signal,y.signal]:[y.signal])},g=async k=>Number(await k.
holds(p,w));try{return i.size?await d(g)>0:(await c(t.map(g),Boolean)).won}finally{y.abort()}}}}var vr=new WeakMap,ri=0;function oi(e){let t=vr.get(e)??++ri;return vr.set(e,t),t}function Or(e,t,n){let{stores:r,namespace:o,
family:s,mode:a,permits:i,fair:c=!1,retainFor:u=lt}=e,d=W(r[0]),m=j(o,"lock",t),l=ue(d,e),{leaseMs:f,capMs:p,marginMs:h}=l,
y=d.randomId(),w={token:y,holder:e.holder??`call ${y}`,mode:a,permits:i,fair:c,leaseMs:f,capMs:p,marginMs:h},g=k=>Er({store:k,
retainFor:u},m,w);return{name:t,key:m,id:`${r.map(oi).sort()} ${m}`,settings:e,host:d,timing:l,claim:w,seat:r.length>1?Rr(
d,r.map(g)):g(r[0]),emit:k=>n({namespace:o,name:t,family:s,mode:a,lockId:y,...k})}}var Et=({mode:e,permits:t})=>e==="rea\
d"||t>1;var Mr=()=>typeof navigator>"u"||navigator.userAgent!=="Cloudflare-Workers";var Cr=new WeakMap;function Dr(e,t,n,r){let o=Cr.get(t)??new Map,s=o.get(n)??{members:new Set,turns:[],answeredAt:-1/0,clock:0,
freedAt:0},a={token:r,dueAt:e.now()};Cr.set(t,o.set(n,s)),s.members.add(a);let i=++s.clock,c=i,u=(d,m,l)=>new Promise(f=>{
let p=()=>{h(),l?.removeEventListener("abort",p),a[m]=void 0,f()};a.dueAt=e.now()+d;let h=e.after(d,p);l?.addEventListener(
"abort",p),Mr()&&(a[m]=p)});return{overhear(d,m){let{seen:l,freedAt:f}=s;if(!l||l.at<Math.max(i,f))return;let p=l.sighting(
d,m);return p&&(i=++s.clock),p},async awaitTurn(d,m,l){let f=e.now(),p=()=>Math.min(e.now(),Math.max(f,s.answeredAt));for(s.
turns.push(a);!l?.()&&!m?.aborted&&s.turns.indexOf(a)>0;){let h=p()+d/4-e.now();if(h>0)await u(Mr()?h:Math.min(h,3),"wak\
eForTurn",m);else for(let y of s.turns.splice(0,s.turns.indexOf(a)))y.wakeForTurn?.()}return c=++s.clock,Math.max(p(),e.
now()-d/4)},pass(d,m){d&&(s.answeredAt=e.now()),m&&(s.seen={at:c,sighting:m}),i=++s.clock,s.turns=s.turns.filter(l=>l!==
a),s.turns[0]?.wakeForTurn?.()},async sleep(d,m,l){a.placed=m,s.freedAt<c&&!l?.aborted&&await u(d,"wakeToLook",l),c=++s.
clock},companions:()=>[...s.members].filter(({dueAt:d})=>e.now()<d+2e3).map(d=>d.token),wakeNext(){s.freedAt=++s.clock;let d=[
...s.members].filter(m=>m.wakeToLook);(d.find(m=>m.placed)??d[0])?.wakeToLook?.()},quit(){s.members.delete(a),s.members.
size||o.delete(n)}}}var si=5,ii=500,ai=2,ci=3,di=4;function ui(e){let t=0;for(let n of e.randomId())t=Math.imul(t^n.charCodeAt(0),2654435761);
return .5+(t>>>0)/2**33}var mi=(e,t,n)=>Math.ceil(Math.min(ii,Math.max(si+n*ai,t/4))*ui(e)),Nr=({host:e,settings:t,id:n,
claim:r})=>Dr(e,t.stores[0],n,r.token);async function li({seat:e,claim:t,timing:n,settings:{signal:r}},o,s){let{timeoutMs:a}=n.
limit(),i,c=await o.awaitTurn(a,r,()=>(i=o.overhear(t,s),i));try{r?.throwIfAborted();let{answer:u,sighting:d}=i?{answer:i}:
await e.take(s,{startedAt:c,timeoutMs:a,signal:r},o.companions());return o.pass(!i,d),u}catch(u){throw o.pass(),u}}async function pi(e,t,n){
let{host:r,seat:o,claim:s,settings:a}=e,i=r.now(),c,u=0,d=0;for(;;){let m=await li(e,t,r.now()<n);if(a.signal?.throwIfAborted(),
"lease"in m){if(m.lease.expiresAt-o.latestAt()>s.marginMs)return m;if(++u<ci)continue;throw new A("The store takes longe\
r to answer than the lease lasts. Raise lockAtMostFor or heartbeat.")}if(m.reason==="permits-differ"||m.reason==="queue-\
full")return m;let l=n-r.now(),f=m.reason==="contended"&&a.stores.length>1;if(l<=0&&!(f&&++d<=di))return m;m.placed&&m.ahead!==
c?.ahead&&(i=r.now()),c=m;let p=mi(r,(r.now()-i)*(f?4:1),m.placed?m.ahead:0);await t.sleep(l>0?Math.min(p,l):p,m.placed,
a.signal)}}async function At(e,{alone:t=!1,share:n=1}={}){let{host:r,seat:o,timing:s,emit:a}=e,i=s.limit().timeoutMs*n,c=Nr(
e),u="unconfirmed";try{let d=t?r.now():await c.awaitTurn(i);u=await o.leave({startedAt:d,timeoutMs:i})}catch(d){a({type:"\
lock-store-error",operation:"release",error:d})}return c.pass(u!=="unconfirmed"),c.wakeNext(),c.quit(),u}async function Pr(e,t,n){
let{name:r,host:o,seat:s,claim:a,settings:i,emit:c}=e,u=()=>Math.round(o.now()-t),d=Nr(e),m;try{m=await pi(e,d,n),"lease"in
m&&Et(a)&&d.wakeNext()}catch(f){let p=i.signal?.aborted;throw c(p?{type:"lock-busy",reason:"aborted",waitedMs:u()}:{type:"\
lock-store-error",operation:"acquire",error:f}),s.isTaken()&&await At(e,{share:p?1:1/4}),p?i.signal?.reason:f}finally{d.
quit()}if("lease"in m)return m.lease;if(s.isTaken()&&await At(e),m.reason==="permits-differ")throw Tt(r,a.permits,m.permits);
let l=Lt(r,m.reason,m,u());return c({type:"lock-busy",reason:l.reason,waitedMs:l.waitedMs}),l}function Ir(e,t,n){let{name:r,host:o,seat:s,claim:a,timing:i,settings:c,emit:u}=e,{fence:d}=t,m=`the work under ${Se(r)}`,
l=o.now(),{expiresAt:f}=t,p=!1,h=!1,y=0,w;function g(M){M.type==="renewed"?(f=M.expiresAt.getTime(),u({...M,type:"lock-r\
enewed"})):M.type==="store-error"?u({...M,type:"lock-store-error"}):(p=!0,u({...M,type:"lock-lost",fence:d}),c.onEvent?.
length||console.warn(`tickguard: the ${Se(r)} (fence ${d}) was lost while its holder was at work.`))}u({type:"lock-acqui\
red",waitedMs:n,fence:d,holder:a.holder});let{signal:k,deadline:b,lose:L,stop:T,stopped:D}=rt({...i,subject:m,host:o,latestAt:s.
latestAt,heartbeat:c.heartbeat,emit:g},t,s.renew);return{request:e,fence:d,signal:k,deadline:b,isLost:()=>p,async assertHeld(){
try{if(await s.holds(a.token,{...i.limit(),signal:D})&&!D.aborted)return}catch(M){if(!D.aborted)throw M}throw h?he(m):L()},
enter(){return y++,()=>{--y||w?.()}},async release(){y&&!k.aborted&&await new Promise(C=>{w=C,k.addEventListener("abort",
()=>C())});let M=s.latestAt()<f,F=Math.round(o.now()-l);h=!0,T();let N=await At(e,{alone:!Et(a)});return(p||y||N==="unco\
nfirmed"&&!M)&&(N="lost"),N==="lost"&&L(),u({type:"lock-released",waitedMs:n,heldMs:F,fence:d,lease:N}),N}}}var fi=e=>e.includes("lost")?"lost":e.includes("unconfirmed")?"unconfirmed":"released";async function $r(e,t){e.signal?.
throwIfAborted();let n=W(e.stores[0]),{emit:r,flush:o}=Te(e.onEvent??[],n),s=n.now(),a=s+(e.waitFor??0),i=()=>Math.round(
n.now()-s),c=new Map,u=[],d=async()=>fi(await Promise.all(u.splice(0).map(p=>p()))),m=()=>d().finally(()=>o(2e3));function l(p,h){
if(!h)return!1;Lr(p,h);let y=h.enter();return c.set(p.name,h),u.push(async()=>(y(),h.isLost()?"lost":"released")),!0}async function f(){
let h=[...new Set(t)].sort().map(y=>Or(e,y,r)).filter(y=>!l(y,xr(y)));for(let y of h){if(l(y,await Tr(y)))continue;let w=await Pr(
y,s,a);if("status"in w)return w;let g=Ir(y,w,i());c.set(y.name,g),u.push(g.release)}}try{for(;;){let p=await f();if(!p){
let[h]=[...c].find(([,{signal:y}])=>y.aborted)??[];if(h===void 0)return{holds:c,release:m};n.now()>=a&&(p=Lt(h,"contende\
d",be(),i()))}if(p)return await m(),p;await d()}}catch(p){throw await m(),p}}function hi(e,t){let n=[...new Set(t.map(([,i])=>i))],[{fence:r,signal:o,deadline:s,assertHeld:a}]=n;return e?{fences:Object.
fromEntries(t.map(([i,c])=>[i,c.fence])),signal:AbortSignal.any(n.map(i=>i.signal)),deadline:new Date(Math.min(...n.map(
i=>i.deadline.getTime()))),assertHeld:async()=>{await Promise.all(n.map(i=>i.assertHeld()))}}:{fence:r,signal:o,deadline:new Date(
s),assertHeld:a}}function _r(e){let{store:t,stores:n,...r}=R(Jn,e);if(t&&n)throw new x("Give either store or stores, not\
 both.");let o={namespace:q,heartbeat:qn,mode:"write",permits:1,...r,stores:n??[ce(t,"store")]};Yt(o);async function s(u,d){
let m=Gn(u),l={...o,...Bn(d)};Yt(l);let f=await $r(l,m.map(([,w])=>w));if("status"in f)return f;let{holds:p,release:h}=f,
y=m.map(([w,g])=>[w,p.get(g)]);return{lock:hi(Array.isArray(u),y),holds:[...p.values()],release:h}}async function a(u,...d){
let[m,l]=d.length>1?d:[void 0,...d],f=H(l,"The last argument"),p=await s(u,m);if("status"in p)return p;let h;try{h=await br(
p.holds,()=>f(p.lock))}catch(y){throw await p.release(),y}return{status:"ran",value:h,lease:await p.release()}}async function i(u,...d){
let m=await a(u,...d);if(m.status==="busy")throw new Ve(m);return m.value}async function c(u,d){let m=await s(u,d);if("s\
tatus"in m)throw new Ve(m);let l,f=()=>l??=m.release();return{...m.lock,release:f,[Symbol.asyncDispose]:async()=>{await f()}}}
return{withLock:i,tryWithLock:a,acquire:c}}var Rt={name:fe,key:de,...ct,log:Ee},vt=e=>e&&e-e%O;function yi(e,t){console[e==="info"?"log":e](JSON.stringify({source:"\
tickguard",level:e,...t}))}async function Ot({name:e,log:t=!0},n,r){let o=new Set,s={},a="error",i="failed",c,u=d=>{d.type===
"warning"?o.add(d.message):s=d,(d.type==="store-error"||d.type==="lease-lost")&&o.add(d.error.message)};try{let d=n(),m=await we(
{...d,onEvent:[u,...d.onEvent??[]]},r);return i=m.status,a=o.size||m.unfinished?"warn":"info",m}catch(d){throw d instanceof
Error&&(c=d instanceof x||d instanceof A?d.message:`${d.name}`),d}finally{let{type:d,...m}=s,l=d&&!s.tick?"The event has\
 no scheduled time, so this call is tickless.":void 0;t&&yi(a,{status:i,name:e,...m,note:l,error:c,warnings:[...o]})}}var cn=Object;function Fr(e){let{scheduledTime:t,time:n,source:r,"detail-type":o}=cn(e);return t!==void 0?z(t,"event.sch\
eduledTime"):o==="Scheduled Event"&&(r==="aws.events"||r==="aws.scheduler")&&n!==void 0?z(n,"event.time"):void 0}function Ur(e){
let{schedule:t}=cn(e);return cn(t).dialect==="eventbridge"?Ae(t,"event.schedule"):void 0}function wi(e,t){let n=H(e,t);return r=>{let o=n(r);return o===void 0?void 0:z(o,t)}}var Hr={...Rt,key:He(de),tick:wi};function qr(e,{
key:t}){Y({...e,key:typeof t=="function"?void 0:e.key?.()})}var gi=()=>globalThis.process?.env.AWS_LAMBDA_INITIALIZATION_TYPE===
"lambda-managed-instances";async function Kr(e,{event:t,context:n,answersEarly:r},o){let{key:s,tick:a=Fr}=e,c=await Ot(e,
()=>({...e,key:s?.(t),tick:vt(a(t)),schedule:e.schedule??Ur(t),context:[t,n],request:n?.awsRequestId,remainingMs:n?.getRemainingTimeInMillis?.(),
kills:!r&&!gi()}),o);if(c.status==="ran")return c.value;if(c.status==="skipped"&&c.unfinished)throw new Qe(c);return c}function Jr(e,t){let n=R(Hr,e,["name","store"]);return qr(n,e),H(t,"The job"),(r,o,...[s])=>Kr(n,{event:r,context:o,answersEarly:Object(
s).signal instanceof AbortSignal},a=>t(r,o,a))}async function Br(e,t){let n=[],r=[],o=!0,s=c=>{o?n.push(Promise.resolve(c).catch(u=>r.push(u))):e.waitUntil(c)},a=new Proxy(
e,{get(c,u){if(u==="waitUntil")return s;let d=Reflect.get(c,u);return typeof d=="function"?d.bind(c):d}}),i;try{i=await t(
a)}finally{for(let c of n)await c;o=!1}if(r.length>0)throw r[0];return i}var ki=15*O,Si={...Rt,store:He(ce),namespace:He(tt)},bi=({watermark:e},{tick:t,cron:n,emit:r})=>{if(n&&e?.cron&&e.tick===
t&&e.cron!==n){let o=`The crons "${e.cron}" and "${n}" share a tick and a name, so only one of them can succeed. Use sch\
eduledJobs to give each its own job.`;r({type:"warning",code:"crons-collide",message:o})}};function xi(e,t){let{store:n,
namespace:r,...o}=e;return Y(o),async(s,a,i)=>{let{scheduledTime:c}=s,u=s.cron||void 0;await Ot(e,()=>({schedule:u?{cron:u,
dialect:"cloudflare"}:void 0,...o,store:n(a),namespace:r?.(a)??q,tick:c===void 0?void 0:vt(z(c,"controller.scheduledTime")),
cron:u,remainingMs:ki,kills:!0,context:[a,i],inspect:bi}),m=>Br(i,l=>t(s,a,l,m)))}}function Gr(e,t){let n=R(Si,e,["name",
"store"]);return H(t,"The job"),xi(n,t)}var Ti="us-east-1",Li="123456789012",Ei=(e,t)=>`arn:aws:${e}:${Ti}:${Li}:${t}`;function Ai(e,t,n=crypto.randomUUID()){let r=e()+t;return{awsRequestId:n,getRemainingTimeInMillis:()=>Math.max(0,Math.round(
r-e())),functionName:"test",functionVersion:"$LATEST",invokedFunctionArn:Ei("lambda","function:test"),memoryLimitInMB:"1\
28",logGroupName:"/aws/lambda/test",logStreamName:"test",callbackWaitsForEmptyEventLoop:!0,done(){},fail(){},succeed(){}}}
function zr(e){let t={timeout:G,requestId:P("request-1"),store:ce},{timeout:n=15*O,requestId:r,store:o}=R(t,e);return Ai(
(o?W(o):Ke).now,n,r)}var jr=()=>new Promise(()=>{});function Yr(e,{widthMs:t=0}={}){let n=On(e.now);function r(s){if(t===0)return s;let a=s.earliest-
s.earliest%t;return{earliest:a,latest:a+t}}function o(s){let a=e.host(s),i=[],c=[],u;async function d(l,f){i.push(l);let p=c.
shift()??(u&&e.now()<u.until?u.fault:{});if(p==="lost-request")return jr();if(p==="lost-reply")return f().then(jr);if("e\
rror"in p)throw p.error;p.requestMs&&await e.sleep(p.requestMs);let h=await f();return p.replyMs&&await e.sleep(p.replyMs),
await a.awake(),{...h,time:r(h.time)}}let m={[Ht]:a,read:(l,{signal:f}={})=>d({method:"read",key:l,signal:f},()=>n.read(
l)),swap:(l,f,p,{signal:h}={})=>d({method:"swap",key:l,next:p,signal:h},()=>n.swap(l,f,p)),list:(l,f,{signal:p}={})=>d({
method:"list",key:l,signal:p},()=>n.list(l,f))};return{...a,store:m,calls:i,failNext:(...l)=>{c.push(...l)},failFor(l,f){
u={until:e.now()+l,fault:f}}}}return{rows:n,process:o}}function Wr(e,t){let n=e,r=new Set;function o(i,c,u){let d={at:n+Math.max(0,c),callback:u,owner:i};return r.add(d),d}function s(i){
let[c]=[...r].filter(({at:u,owner:d})=>u<=i&&!d.frozen).sort((u,d)=>u.at-d.at);return c?(r.delete(c),n=Math.max(n,c.at),
c.callback(),!0):!1}function a({wallSkewMs:i=0}={}){let c={frozen:!1},u=new WeakSet,d=()=>[...r].filter(f=>f.owner===c),
m=f=>new Promise(p=>o(c,f,p)),l=n;return{now:()=>n-l,wallNow:()=>n+i,randomId:Ke.randomId,after(f,p){let h=o(c,f,p);return u.
add(h),()=>{r.delete(h)}},sleep:m,awake:async()=>c.frozen?m(0):void 0,timers:()=>d().filter(f=>u.has(f)).length,freeze({
clockStops:f=!1}={}){let p=n;return c.frozen=!0,()=>{if(c.frozen=!1,!!f){l+=n-p;for(let h of d())u.has(h)&&(h.at+=n-p)}}},
crash(){c.frozen=!0}}}return{now:()=>n,host:a,sleep:a().sleep,async advance(i){let c=n+i;do await t();while(s(c));n=Math.
max(n,c)},async finish(i){let c=!1,u=()=>{c=!0};i.then(u,u);do await t();while(!c&&s(Number.POSITIVE_INFINITY));if(!c)throw new Error(
"The promise is pending, and no timer is left that could settle it.");return i}}}var{setTimeout:Ri}=globalThis;function Vr(e){if(typeof e=="object")return{replyMs:R({delay:X},e,["delay"],"fault.").delay};
let t=ae("ok","error","lost-request","lost-reply")(e,"A fault");return t==="ok"?{}:t==="error"?{error:new Error("The tes\
t store was told to fail.")}:t}function Xr(e){let t=e instanceof Date||e!==void 0&&typeof e!="object",{now:n=Date.now()}=R(
{now:z},t?{now:e}:e),r=Wr(n,()=>new Promise(c=>Ri(c,0))),{store:o,failNext:s,failFor:a}=Yr(r).process(),i=c=>X(c,"The du\
ration");return{...o,now:()=>new Date(r.now()),advance:async c=>r.advance(i(c)),advanceUntil:c=>r.finish(Promise.resolve(
c)),sleep:async c=>r.sleep(i(c)),failNext:(...c)=>s(...c.map(Vr)),failFor:(c,u="error")=>a(i(c),Vr(u))}}var Qr=()=>({waitUntil(){},passThroughOnException(){},props:{}});var no=`local time = redis.call('TIME')
return 'at ' .. time[1] .. ' ' .. time[2] .. (row and ' ' .. row or '')`,Zr=`local row = redis.call('GET', KEYS[1])
${no}`,vi=`local row = redis.call('GET', KEYS[1])
if (row and ARGV[1] ~= '' and row:sub(1, #ARGV[1]) == ARGV[1]) or (not row and ARGV[1] == '') then
  row = ARGV[2]
  if ARGV[3] == '' then redis.call('SET', KEYS[1], row) else redis.call('SET', KEYS[1], row, 'PXAT', ARGV[3]) end
end
${no}`,eo=e=>`tickguard ${e} `;function to(e){let[,t,n=""]=typeof e=="string"&&/^tickguard (\S+) (.*)$/s.exec(e)||[];return t===
void 0?void 0:{rev:t,state:n}}function ro(e){function t(r,o){let s=String(r).split(", command was")[0]??"",a=i=>{throw new A(
i,{kind:"refused",cause:r})};throw/WRONGTYPE/.test(s)?V(K+o):(/WRONGPASS|NOAUTH|NOPERM|unauthorized|invalid header/i.test(
s)&&a(`Redis refused the credentials. ${e.credentialsHint}`),/\bOOM\b|limit exceeded|quota exceeded/.test(s)&&a("Redis i\
s out of memory or over its plan's limit. Free some, or raise the limit."),r)}async function n(r,o,s){let a=await e.eval(
r,K+o,s).catch(m=>t(m,o)),[,i,c,u]=/^at (\d+) (\d+)(?: (.*))?$/s.exec(String(a))??[];if(i===void 0)throw new A("Redis ga\
ve no reply to a script. Check whether the client's signal has aborted.");let d=to(u);if(u!==void 0&&!d)throw V(K+o);return{
row:d,time:me(Number(i)*1e3+Math.floor(Number(c)/1e3))}}return{read:r=>n(Zr,r,[]),swap:(r,o,s)=>n(vi,r,[o===void 0?"":eo(
o),eo(s.rev)+s.state,s.deleteAt===void 0?"":String(Math.ceil(s.deleteAt))]),async list(r,o="0"){let s=`${(K+r).replace(/[\\*?[\]]/g,
"\\$&")}*`,[[a,i],{time:c}]=await Promise.all([e.scan(o,s,100).catch(m=>t(m,r)),n(Zr,"",[])]),u=i.length===0?[]:await e.
getMany(i);return{rows:i.flatMap((m,l)=>{let f=to(u[l]);return f?[{key:m.slice(K.length),...f}]:[]}),cursor:String(a)===
"0"?void 0:String(a),time:c}}}}var Oi=e=>({eval:(t,n,r)=>e.eval(t,1,n,...r),primaries:()=>(e.nodes?.("master")??[e]).map(t=>({address:`${t.options.host}\
:${t.options.port}`,scan:(n,r,o)=>t.scan(n,"MATCH",r,"COUNT",o)}))}),Mi=e=>({eval:(t,n,r)=>e.eval(t,{keys:[n],arguments:r}),
primaries:()=>(e.masters??[void 0]).map(t=>({address:t?.address??"",async scan(n,r,o){let s=await(t?await e.nodeClient(t):
e).scan(n,{MATCH:r,COUNT:o});return[String(s.cursor),s.keys.map(String)]}}))}),Ci="return redis.call('MGET', KEYS[1])[1]",
Di=e=>async(t,n,r)=>{let s=String(await e.eval("return KEYS[1]",K,[])).slice(0,-K.length),a=e.primaries().sort((p,h)=>p.
address<h.address?-1:1),[i="0",c="0"]=t.split("@"),u=Number(c),d=s.replace(/[\\*?[\]]/g,"\\$&")+n,[m,l]=await a[u]?.scan(
i,d,r)??["0",[]],f=m==="0"?u+1:u;return[f<a.length?`${m}@${f}`:"0",l.map(p=>p.slice(s.length))]};function Ni(e){if(typeof e?.
eval!="function"||typeof e.sendCommand!="function")throw new x('redisStore needs a client from "ioredis" or "redis". Awa\
it one that is a promise, and give an Upstash client to upstashStore.');let t=e,n="defineCommand"in e?Oi(t):Mi(t);return ro(
{eval:n.eval,scan:Di(n),getMany:r=>Promise.all(r.map(async o=>String(await n.eval(Ci,o,[])))),credentialsHint:`Check the\
 user and password, and that the user may run EVAL, GET, SET, TIME, SCAN and MGET on ${K}* keys.`})}import{GetItemCommand as $i,PutItemCommand as _i,ScanCommand as Fi}from"@aws-sdk/client-dynamodb";function oo(e,t){let n=s=>new A(s,{kind:"refused",cause:e}),{name:r="",message:o=""}=e instanceof Error?e:{};return r===
"ResourceNotFoundException"?n(`The DynamoDB table "${t}" does not exist in the client's region. Create it with tableDefi\
nition("${t}") or npx tickguard init.`):r==="AccessDeniedException"?n(`Access to "${t}" was denied. Allow dynamodb:GetIt\
em and dynamodb:PutItem on it, and dynamodb:Scan to list jobs.`):r==="ValidationException"?n(`DynamoDB refused the reque\
st to "${t}". Check its name, and that partitionKey and sortKey name its string keys.`):/Credentials|UnrecognizedClient|Signature|ExpiredToken|MissingAuth/.
test(r)||/Region is|credential/i.test(o)?n("The DynamoDB client's credentials or region are missing, wrong or expired. C\
heck its options, AWS_REGION and its role or keys."):e}var so="tickguard",Mt="tickguardRev",dn="tickguardState";var io=P("tickguard-leases",1024);var Ui={table:io,partitionKey:P("PK"),sortKey:P("SK"),ttlAttribute:P("ttl")};function ao(e){let t=e?.[Mt]?.S,n=e?.[dn]?.
S;return t&&n!==void 0?{rev:t,state:n}:void 0}async function un(e,t,{signal:n}={}){let r;t.middlewareStack.add(s=>async a=>{
let i=await s(a);return r=Date.parse(i.response.headers.date),i},{step:"deserialize",priority:"low"});let o=await e.send(
t,{abortSignal:n}).catch(s=>{if(s?.name!=="ConditionalCheckFailedException")throw oo(s,t.input.TableName);return{conflict:!0,
Item:s.Item}});if(!r)throw new A("DynamoDB's reply has no Date header, which is its clock. Check any proxy.",{kind:"refu\
sed"});return{...o,time:{earliest:r,latest:r+1e3}}}function co(e,t){if(typeof e?.send!="function")throw new x("dynamoDbS\
tore needs a client, such as new DynamoDBClient().");let{table:n,partitionKey:r="pk",sortKey:o,ttlAttribute:s="ttl"}=R(Ui,
t,["table"]);if(new Set([r,o,s]).size<3)throw new x("partitionKey, sortKey and ttlAttribute must differ.");let a=u=>({[r]:{
S:K+u},...o&&{[o]:{S:so}}});function i(u,d){let m=ao(d);if(d&&!m)throw V(K+u);return m}let c=async(u,d)=>{let{Item:m,time:l}=await un(
e,new $i({TableName:n,Key:a(u),ConsistentRead:!0}),d);return{row:i(u,m),time:l}};return{read:c,async swap(u,d,m,l){let f=new _i(
{TableName:n,Item:{...a(u),[Mt]:{S:m.rev},[dn]:{S:m.state},...m.deleteAt&&{[s]:{N:`${Math.ceil(m.deleteAt/1e3)}`}}},...d===
void 0?{ConditionExpression:"attribute_not_exists(#key)",ExpressionAttributeNames:{"#key":r}}:{ConditionExpression:`${Mt}\
 = :rev`,ExpressionAttributeValues:{":rev":{S:d}}},ReturnValuesOnConditionCheckFailure:"ALL_OLD"}),{conflict:p,Item:h,time:y}=await un(
e,f,l);return p?h?{row:i(u,h),time:y}:c(u,l):{row:{rev:m.rev,state:m.state},time:y}},async list(u,d,m){let l=new Fi({TableName:n,
ConsistentRead:!0,Limit:100,FilterExpression:"begins_with(#key, :prefix)",ExpressionAttributeNames:{"#key":r},ExpressionAttributeValues:{
":prefix":{S:K+u}},ExclusiveStartKey:d&&JSON.parse(d)}),{Items:f=[],LastEvaluatedKey:p,time:h}=await un(e,l,m);return{rows:f.
flatMap(w=>{let g=ao(w);return g?[{key:w[r]?.S?.slice(K.length)??"",...g}]:[]}),cursor:p&&JSON.stringify(p),time:h}}}}var go={};$t(go,{createTableSql:()=>Vi,drizzleStore:()=>Qi,leases:()=>Wi,leasesTable:()=>wo});import{sql as Xe}from"drizzle-orm";
import{bigint as Gi,index as zi,PgDatabase as ji,pgTable as Yi,text as fn}from"drizzle-orm/pg-core";import{sql as mn}from"drizzle-orm";function Ct({table:e,key:t,rev:n,next:r},o,s){let a=mn`returning rev, state, ${o} as clock`;
return n===void 0?mn`insert into ${e} as t (id, rev, state, delete_at)
      values (${s(t)}, ${s(r.rev)}, ${s(r.state)}, ${r.deleteAt})
      on conflict (id) do update set rev = t.rev ${a}`:mn`update ${e} set
    rev = case when rev = ${s(n)} then ${s(r.rev)} else rev end,
    state = case when rev = ${s(n)} then ${s(r.state)} else state end,
    delete_at = case when rev = ${s(n)} then ${r.deleteAt} else delete_at end
    where id = ${s(t)} ${a}`}import{is as Ji,sql as Nt}from"drizzle-orm";var ln=e=>e instanceof Error&&e.cause&&/^Failed (query|to run the query)/.test(e.message)?e.cause:e,pn=e=>e instanceof Error?
`${"code"in e?e.code:""} ${e.message}`:"";function uo(e,t,n,r){let o=ln(e),s=`leasesTable("${t}") from "tickguard/drizzl\
e/${n}"`,a={"no-table":`The table "${t}" does not exist. Export ${s} in your schema and migrate with drizzle-kit, or run\
 the SQL that createTableSql("${t}") gives.`,"wrong-table":`The table "${t}" lacks tickguard's columns or primary key. U\
se another table, made from ${s}.`,credentials:"The database refused the connection. Check the user, the password and th\
e database's name.",denied:`Access to the table "${t}" was denied. Grant SELECT, INSERT, UPDATE and DELETE on it.`,"read\
-only":"The database is read-only. Connect to the primary, as a user who may write."},i=Object.keys(r).find(c=>r[c].test(
pn(o)));return i?new A(a[i],{kind:i==="read-only"?"unavailable":"refused",cause:o}):o}import{getTableName as Hi,is as lo,sql as qi,Table as po}from"drizzle-orm";var mo="tickguard_leases";function te(e=mo){let t=typeof e=="string"?e.trim():"";if(/^[\w-]{1,59}$/.test(t))return t;throw S(
"The table's name",e,`1 to 59 letters, digits, "_" or "-", such as "${mo}"`)}var xe=e=>`${e}_due`,Ki=e=>{if(lo(e,po))return{
name:Hi(e),table:e};let t=te(e);return{name:t,table:qi.identifier(t)}};function fo(e={}){if(typeof e!="object"||lo(e,po))
throw S("The second argument of drizzleStore",e,"options, such as { table }");return R({table:Ki},e,["table"]).table}var Bi=100,ho=60*O;function Ce(e,t,n){let r=e?.$primary??e;if(!Ji(r,t))throw new x(`This drizzleStore needs what drizzle\
() gives for ${n}.`);if("rollback"in Object(r))throw new x("drizzleStore needs the database, not a transaction, in which\
 nobody else sees a lease.")}var Pt=(e,t)=>Nt`id >= ${t(e)} and id < ${t(`${e}\x7F`)}`,yo=({rev:e,state:t})=>({rev:String(
e),state:String(t)}),Dt=e=>({row:e.rev===null?void 0:yo(e),time:me(Number(e.clock))});function De(e,t){let{name:n,table:r}=fo(
t),{clock:o,text:s}=e,a=!1,i=0,c=f=>{throw uo(f,n,e.entry,e.faults)},u=f=>e.query(f).catch(c);async function d(f){let[p]=await u(
Nt`select c.clock, t.rev, t.state, t.delete_at as due, (select min(delete_at) from ${r}) as oldest
        from (${o}) c left join ${r} t on t.id = ${s(f)}`);return p}async function m(f){return await e.swap(f).catch(async h=>{
e.clash?.test(pn(ln(h)))||c(h);let y=await d(f.key);return Dt(y).row?.rev===f.rev?c(h):y})??d(f.key)}async function l(f){
a=!1,await e.deleteDue(r,f,Bi).catch(()=>{i=f+ho})}return{async read(f){let p=await d(f),h=Number(p.clock),y=Number(p.oldest??
1/0);return a=h>=i&&y+ho<=h&&y!==Number(p.due??NaN),Dt(p)},async swap(f,p,{deleteAt:h,...y}){let w={...y,deleteAt:h===void 0?
null:Math.ceil(h)},g=Dt(await m({table:r,key:f,rev:p,next:w}));return a&&g.row?.rev===w.rev&&await l(g.time.earliest),g},
async list(f,p=""){let h=await u(Nt`select c.clock, t.id, t.rev, t.state from (${o}) c left join (
          select id, rev, state from ${r} where ${e.idStartsWith(f)} and id > ${s(p)}
          order by id limit ${Nt.raw(String(100))}
        ) t on 1 = 1 order by t.id`),y=h.flatMap(w=>w.id===null?[]:{key:String(w.id),...yo(w)});return{rows:y,cursor:y[99]?.
key,time:Dt(h[0]).time}}}}function wo(e){let t=te(e);return Yi(t,{id:fn("id").primaryKey(),rev:fn("rev").notNull(),state:fn("state").notNull(),deleteAt:Gi(
"delete_at",{mode:"number"})},({deleteAt:n})=>[zi(xe(t)).on(n)])}var Wi=wo();function Vi(e){return`CREATE TABLE IF NOT E\
XISTS "${te(e)}" (
  id text PRIMARY KEY,
  rev text NOT NULL,
  state text NOT NULL,
  delete_at bigint,
  UNIQUE (delete_at, id)
);`}var Xi=e=>Xe.raw(`E'${e.replace(/['\\]/g,"$&$&")}'`);function Qi(e,t){Ce(e,ji,"PostgreSQL");let n=Xe`floor(extract(epoch from now()) * 1000)::bigint`,
r="$client"in e&&"unsafe"in Object(e.$client),o=r?Xi:String;async function s(a){let i=await e.execute(r?a.inlineParams():
a);return Array.isArray(i)?i:i.rows}return De({entry:"pg",faults:{"no-table":/^42P01 /,"wrong-table":/^(42703|42P10) /,credentials:/^(28P01|28000|3D000) |client password must be/,
denied:/^42501 /,"read-only":/^25006 /},clash:/^40001 /,clock:Xe`select ${n} as clock`,query:s,text:o,idStartsWith:a=>Xe`starts_with(id, ${o(
a)})`,swap:async a=>(await s(Ct(a,n,o)))[0],deleteDue:(a,i,c)=>s(Xe`delete from ${a} where id = any(array(
        select id from ${a} where delete_at <= ${i} order by delete_at limit ${c} for update skip locked))`)},t)}var bo={};$t(bo,{createTableSql:()=>ia,drizzleStore:()=>ca,leases:()=>sa,leasesTable:()=>So});import{Buffer as Zi}from"node:buffer";
import{sql as Ne}from"drizzle-orm";import{bigint as ea,customType as ta,index as na,MySqlDatabase as ra,mysqlTable as oa,
varbinary as ko}from"drizzle-orm/mysql-core";function So(e){let t=te(e),n=ta({dataType:()=>"mediumblob"});return oa(t,{id:ko("id",{length:1024}).primaryKey(),rev:ko(
"rev",{length:255}).notNull(),state:n("state").notNull(),deleteAt:ea("delete_at",{mode:"number"})},({deleteAt:r})=>[na(xe(
t)).on(r)])}var sa=So();function ia(e){let t=te(e);return`CREATE TABLE IF NOT EXISTS \`${t}\` (
  id varbinary(1024) PRIMARY KEY,
  rev varbinary(255) NOT NULL,
  state mediumblob NOT NULL,
  delete_at bigint,
  INDEX \`${xe(t)}\` (delete_at)
);`}var pe=e=>Zi.from(e);function aa({table:e,key:t,rev:n,next:r},o){let s=Ne`if(last_insert_id(${o}), ${pe(r.rev)}, null)`;
return n===void 0?Ne`insert into ${e} (id, rev, state, delete_at)
        values (${pe(t)}, ${s}, ${pe(r.state)}, ${r.deleteAt})`:Ne`update ${e} set rev = ${s}, state = ${pe(r.state)}, delete_at = ${r.
deleteAt}
        where id = ${pe(t)} and rev = ${pe(n)}`}function ca(e,t){Ce(e,ra,"MySQL, through mysql2");let n=Ne`timestampdiff(microsecond, '1970-01-01 00:00:00', utc_timestamp(3)) div 1000`,
r=async o=>(await e.execute(o))[0];return De({entry:"mysql",faults:{"no-table":/^ER_NO_SUCH_TABLE /,"wrong-table":/^ER_BAD_FIELD_ERROR /,
credentials:/^ER_(ACCESS_DENIED\w*|DBACCESS_DENIED_ERROR|BAD_DB_ERROR|NO_DB_ERROR) /,denied:/^ER_(TABLE|COLUMN)ACCESS_DENIED_ERROR /,
"read-only":/^ER_(OPTION_PREVENTS_STATEMENT|CANT_EXECUTE_IN_READ_ONLY_TRANSACTION) /},clash:/^ER_(DUP_ENTRY|LOCK_DEADLOCK|CHECKREAD) /,
clock:Ne`select if(@@autocommit, ${n}, null) as clock, now() as uncached`,async query(o){let s=await r(o);if(s[0]?.clock!==
null)return s;let a="autocommit is off, so nobody else would see a lease. Give drizzleStore a pool that has it on.";throw new A(
a,{kind:"refused"})},text:pe,idStartsWith:o=>Pt(o,pe),async swap(o){let{affectedRows:s,insertId:a}=await r(aa(o,n));return s&&
Number(a)?{...o.next,clock:a}:void 0},deleteDue:(o,s,a)=>r(Ne`delete from ${o} where delete_at <= ${s} order by delete_at limit ${a}`)},
t)}var Lo={};$t(Lo,{createTableSql:()=>ha,drizzleStore:()=>ya,leases:()=>fa,leasesTable:()=>To});import{sql as hn}from"drizzle-orm";
import{BaseSQLiteDatabase as ua,index as ma,integer as la,sqliteTable as pa,text as yn}from"drizzle-orm/sqlite-core";import{SQLiteAsyncDialect as da}from"drizzle-orm/sqlite-core";function xo(e){let t=e.$client;if(t?.protocol!=="file")return;
let n=new da;return async r=>(await t.executeMultiple(`begin immediate; ${n.sqlToQuery(r.inlineParams()).sql}; commit`),
[])}function To(e){let t=te(e);return pa(t,{id:yn("id").primaryKey(),rev:yn("rev").notNull(),state:yn("state").notNull(),deleteAt:la(
"delete_at")},({deleteAt:n})=>[ma(xe(t)).on(n)])}var fa=To();function ha(e){return`CREATE TABLE IF NOT EXISTS "${te(e)}"\
 (id text PRIMARY KEY NOT NULL, rev text NOT NULL, state text NOT NULL, delete_at integer, UNIQUE (delete_at, id));`}function ya(e,t){
Ce(e,ua,"SQLite, D1 or libSQL");let n=hn`round((julianday('now') - 2440587.5) * 86400000)`,r=async s=>await e.all(s),o=xo(
e)??r;return De({entry:"sqlite",faults:{"no-table":/no such table/,"wrong-table":/no such column|has no column|ON CONFLICT clause does not match/,
credentials:/^UNAUTHORIZED |HTTP status 40[13]/,denied:/SQLITE_AUTH/,"read-only":/SQLITE_READONLY/},clock:hn`select ${n} as clock`,
query:r,text:String,idStartsWith:s=>Pt(s,String),swap:async s=>(await o(Ct(s,n,String)))[0],deleteDue:(s,a,i)=>o(hn`delete from ${s} where id in (
        select id from ${s} where delete_at <= ${a} order by delete_at limit ${i}) returning 1`)},t)}export{Qs as catchUp,yr as createAdmin,vn as createGuard,_r as createLocks,bo as drizzleMysql,go as drizzlePg,Lo as drizzleSqlite,
co as dynamoDbStore,Qr as executionContext,Jr as guardLambda,Gr as guardScheduled,zr as lambdaContext,Ni as redisStore,Xr as testStore};
