// Source as people save it, and as applications hand it over.

#include "host.h"

#define HEAD "// a comment\r\n#define TWICE(x) \\ \r\n\t(2 * (x))\r\n"
#define BODY "kernel void k(global int *p) {\r\n\t*p = TWICE(__LINE__);\r\n}"
enum { ANSWER = 10 };

// These give a literal's bytes without its NUL and with it.
#define BARE(literal) {(const char *)literal, sizeof literal - sizeof *literal}
#define COUNTED(literal) {(const char *)literal, sizeof literal}
#define UTF16 u"\ufeff" // joins the literal that follows

typedef struct {
	const char *text;
	size_t length;
} piece;

static cl_program from_pieces(piece first, piece second) {
	const char *texts[] = {first.text, second.text};
	size_t lengths[] = {first.length, second.length};
	return MADE(clCreateProgramWithSource(context, second.text ? 2 : 1, texts, lengths, &err));
}

static int answer_of(cl_program built) {
	int answer = 0;
	run_on(MADE(clCreateKernel(built, "k", &err)), 1, &answer, sizeof answer);
	return answer;
}

static void strings(void) {
	piece sources[][2] = {
		{COUNTED(HEAD BODY)},
		{COUNTED(HEAD), COUNTED(BODY)},
		{BARE("\xef\xbb\xbf" HEAD), {"\xef\xbb\xbf" BODY, 0}},
		{BARE("\n\r"), BARE("\n#define TWICE(x) 2 * x\r" BODY)}, // a line's end in two strings
		{BARE("/* caf\xe9 \x95\x5c */" HEAD), BARE(BODY)},
		{BARE(UTF16 HEAD BODY)},
		{COUNTED(UTF16 HEAD BODY)},
		{BARE(u"" HEAD BODY)},
		{BARE(UTF16 HEAD), BARE(UTF16 BODY)},
		{COUNTED(UTF16 HEAD), BARE(BODY)},
		{BARE(HEAD), BARE(UTF16 BODY)},
	};
	for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
		cl_program program = from_pieces(sources[i][0], sources[i][1]);
		snprintf(told, sizeof told, "source %zu", i);
		OK(clBuildProgram(program, 0, NULL, "-Werror", NULL, NULL));
		GIVES(answer_of(program), ANSWER);
	}
}

static void headers(void) {
	const char *name = "twice.h";
	cl_program header = from_pieces((piece)BARE(UTF16 "#define TWICE(x) (2 * (x))"), (piece){0});
	cl_program program = from_source("\n\n#include \"twice.h\"\n" BODY);
	OK(clCompileProgram(program, 0, NULL, "-Werror", 1, &header, &name, NULL, NULL));
	GIVES(answer_of(MADE(clLinkProgram(context, 0, NULL, NULL, 1, &program, NULL, NULL, &err))), ANSWER);
}

static void fails_with(cl_program program, const char *words) {
	char log[1024];
	GIVES(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
	OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
	CHECK(strstr(log, words));
}

static void messages(void) {
	fails_with(from_source((const char *)(UTF16 HEAD BODY)), "the source is UTF-16");
	fails_with(from_pieces((piece)COUNTED(HEAD), (piece)BARE(UTF16 "\r\nconstant char c = \u2018a\u2019;")), "<source>:5:19: error");
}

int main(int argc, char **argv) {
	open_device();
	CASE(strings);
	CASE(headers);
	CASE(messages);
	return 2;
}
