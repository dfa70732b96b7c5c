// A shared library that only the submitter can find.
extern "C" int PrivateFunction() { return 0; }
